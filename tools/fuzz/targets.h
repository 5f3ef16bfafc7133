// Each parser as a function of some bytes, for libFuzzer and for the tests.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpsim::fuzz {

struct Target {
  std::string_view name;
  // Reads the input and uses what it read, with working files in `folder`. Any outcome but a return or an InputError
  // is a bug.
  void (*read)(std::string_view input, const std::filesystem::path& folder);
  // Where the source tree has inputs to start from, besides tools/fuzz/seeds/NAME.
  std::string_view samples{}, extension{};
};

std::span<const Target> targets();

// Valid inputs. This and the targets run in the root of the source tree.
std::vector<std::string> seeds_of(const Target& target);

// Checksums and compression would stop nearly every mutation of a binary trace at the door. So its seeds are also
// given in an open form, each section's content after a mark, which the target packs again.
std::string unpack_sections(const std::filesystem::path& trace);
std::string pack_sections(std::string_view open_form, const std::filesystem::path& folder);
// The same for a capture's records.
std::string unpack_records(const std::filesystem::path& capture);
std::string pack_records(std::string_view open_form);

}  // namespace warpsim::fuzz
