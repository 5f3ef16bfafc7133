#include "sim/session/text_output.h"

#include <fmt/core.h>

#include <fstream>

#include "traces/base/error.h"

namespace warpsim {

exec::TextSink open_text_output(const std::filesystem::path& path) {
  if (path.empty()) return [](std::string_view text) { fmt::print("{}", text); };
  const auto file = std::make_shared<std::ofstream>(path, std::ios::binary);
  if (!*file) throw InputError(fmt::format("{}: cannot write it", path.string()));
  return [file](std::string_view text) { *file << text << std::flush; };
}

}  // namespace warpsim
