// The tools of the CUDA toolkits that are installed. There may be several, as only CUDA 12 still knows Volta.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace warpsim::cudart {

// The tool that its variable names, such as $WARPSIM_PTXAS. If that is not set, all that are in $CUDA_HOME/bin, on
// PATH, in /usr/local/cuda/bin and in /usr/local/cuda-*/bin, in this order.
std::vector<std::filesystem::path> find_tools(const std::string& name);

// Where libwarpsim is. The parts that go into users' programs are in folders beside it.
std::filesystem::path library_folder();

// Its real path, size and time, which change when it is replaced.
std::string version_of(const std::filesystem::path& tool);

// In a tool's arguments, these stand for the files of its input and of its output.
inline constexpr std::string_view kToolInput = "input", kToolOutput = "output";

// The output of the first of those tools that succeeds: the file, if the arguments name one, and otherwise what it
// prints. The outcome is kept in the cache. Throws InputError, with their messages, if none succeeds.
std::string run_tool(const std::vector<std::filesystem::path>& tools, const std::vector<std::string>& arguments,
                     std::string_view input);

}  // namespace warpsim::cudart
