#pragma once

#include <filesystem>
#include <string>

namespace warpsim::wcap {

// What the capture holds, for people. Throws InputError if it is damaged, which for its pages takes reading them all.
std::string summary_of(const std::filesystem::path& capture, bool checks_pages);

}  // namespace warpsim::wcap
