// Appends records to the capture's file, each in one write, so that a killed program leaves whole records.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "traces/formats/capture/records.h"

namespace warpsim::capturing {

// Every method throws Refusal if the file cannot be written.
class Writer {
 public:
  // Takes the new file that the script made. If another process has, it ends that one's capture with a refusal.
  void open();
  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }

  void write(const wcap::Record& record) const;
  // Adds the numbers of their pages to the list, and stores those that are new.
  void add_pages(std::string_view bytes, wcap::Pages& pages);

 private:
  void append(std::string_view bytes) const;

  int descriptor_ = -1;
  std::unordered_map<std::size_t, wcap::Number> pages_;  // by the hash of their bytes
};

}  // namespace warpsim::capturing
