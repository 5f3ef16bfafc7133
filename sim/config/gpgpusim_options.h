// The options of a GPGPU-Sim config file: `-name value`, with quotes around a value that has spaces, and # comments.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsim {

bool is_gpgpusim_config(std::string_view text);

class GpgpusimOptions {
 public:
  // Throws InputError with `file` and the line. An option that comes twice has its later value.
  GpgpusimOptions(std::string_view text, std::string file);

  // Nothing if the option is absent.
  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  // The value's parts between commas, colons and equals signs.
  [[nodiscard]] std::vector<std::string> fields(const std::string& name) const;
  // NaN if the option or the field is absent, so that what is computed from it is too. Throws InputError for other
  // text.
  [[nodiscard]] double number(const std::string& name, std::size_t field = 0) const;
  // The same for the field after `label`, as in RCD=12.
  [[nodiscard]] double labelled(const std::string& name, std::string_view label) const;
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  struct Option {
    std::string value;
    std::size_t line = 0;
  };

  std::string file_;
  std::map<std::string, Option> options_;
};

}  // namespace warpsim
