#include "sim/cuda/build_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <sstream>
#include <thread>

#include "sim/cuda/held_signals.h"
#include "sim/cuda/process.h"
#include "traces/base/error.h"
#include "traces/base/text_file.h"

namespace warpsim::cudart {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestInput = std::uint64_t{4} << 30;

std::string digest(std::string_view bytes) { return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes)); }

bool is_usable(const fs::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  return !error && access(folder.c_str(), W_OK | X_OK) == 0;
}

// Programs from here get run, so nobody else may be able to put one in.
bool is_private(const fs::path& folder) {
  mkdir(folder.c_str(), S_IRWXU);
  struct stat facts {};
  return lstat(folder.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == getuid() &&
         (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

fs::path cache_folder() {
  if (const std::string chosen = environment_variable("WARPSIM_CACHE"); !chosen.empty()) {
    if (is_usable(chosen)) return fs::absolute(chosen);
    throw InputError(fmt::format("WARPSIM_CACHE is {}, which is not a folder that can be written", chosen));
  }
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "warpsim"}, {"HOME", ".cache/warpsim"}}) {
    const fs::path base = environment_variable(variable);
    if (base.is_absolute() && is_usable(base / below)) return base / below;
  }
  std::error_code error;
  fs::path temporary = fs::temp_directory_path(error) / fmt::format("warpsim-{}", getuid());
  if (!error && is_private(temporary)) return temporary;
  throw InputError("there is no folder to keep compiled programs in; set WARPSIM_CACHE to one");
}

// An entry for each input: what it is now, a space, its path and a NUL. Only files that were read have a digest.
std::string manifest_of(const BuildInputs& inputs) {
  std::string manifest;
  std::error_code ignored;
  for (const fs::path& path : inputs.read) {
    const std::string state = is_regular_file(path, ignored) ? digest(read_bytes(path, kLargestInput)) : "gone";
    manifest += fmt::format("{} {}{}", state, path.string(), '\0');
  }
  for (const fs::path& path : inputs.sought) {
    manifest += fmt::format("{} {}{}", exists(path, ignored) ? "?present" : "?absent", path.string(), '\0');
  }
  return manifest;
}

std::optional<BuildInputs> unchanged_inputs(const fs::path& manifest_path) {
  if (!exists(manifest_path)) return std::nullopt;
  const std::string manifest = read_bytes(manifest_path, kLargestTextFile);
  BuildInputs inputs;
  std::istringstream entries(manifest);
  for (std::string entry; std::getline(entries, entry, '\0');) {
    std::set<fs::path>& paths = entry.starts_with('?') ? inputs.sought : inputs.read;
    paths.emplace_hint(paths.end(), entry.substr(entry.find(' ') + 1));
  }
  if (inputs.read.empty() || manifest_of(inputs) != manifest) return std::nullopt;
  return inputs;
}

// When the file was last written, renamed or linked. Unlike the time of writing, nobody can set this.
std::pair<std::int64_t, std::int64_t> change_time(const fs::path& path) {
  struct stat facts {};
  lstat(path.c_str(), &facts);
  return {facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
}

// A file that was edited during the build, or a link on the way to it that was, may not be what the compiler saw.
bool changed_since(const BuildInputs& inputs, std::pair<std::int64_t, std::int64_t> began) {
  const auto changed = [&](fs::path path) {
    std::error_code ignored;
    if (is_regular_file(path, ignored) && change_time(canonical(path, ignored)) > began) return true;
    for (; path.has_relative_path(); path = path.parent_path()) {
      if (is_symlink(path, ignored) && change_time(path) > began) return true;
    }
    return false;
  };
  return std::ranges::any_of(inputs.read, changed) || std::ranges::any_of(inputs.sought, changed);
}

void wait_for_turn(const Descriptor& lock) {
  while (flock(lock.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    HeldSignals::check();
  }
}

CompiledProgram compiled(const fs::path& program, const BuildInputs& inputs) {
  std::set<fs::path> files;
  for (const fs::path& path : inputs.read) files.insert(absolute(path));
  return {program, {files.begin(), files.end()}};
}

CompiledProgram build_in(const fs::path& folder, const std::string& name, const Builder& build) {
  const fs::path program = folder / "bin" / name;
  const fs::path manifest = folder / "inputs";
  create_directories(program.parent_path());
  const HeldSignals signals;
  const Descriptor lock(open((folder / "lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR),
                        "write in " + folder.string());
  wait_for_turn(lock);
  if (const auto inputs = unchanged_inputs(manifest); inputs && exists(program)) return compiled(program, *inputs);

  const fs::path work = folder / "work";
  remove(manifest);
  remove_all(work);
  create_directory(work);
  const auto began = change_time(work);
  BuildInputs inputs;
  try {
    inputs = build(work / "program");
  } catch (...) {
    remove_all(work);
    throw;
  }
  rename(work / "program", program);
  if (fs::is_empty(work)) remove(work);
  // In this order, no edit can slip in between the two.
  const std::string state = manifest_of(inputs);
  if (inputs.complete && !changed_since(inputs, began)) write_file(manifest, state);
  return compiled(program, inputs);
}

}  // namespace

CompiledProgram cached_build(const std::string& name, const std::string& recipe, const Builder& build) {
  try {
    return build_in(cache_folder() / "programs" / digest(recipe), name, build);
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot keep the compiled program in {}: {}; set WARPSIM_CACHE to another folder",
                                 error.path1().string(), error.code().message()));
  }
}

std::string cached_output(std::string_view recipe, std::string_view input, const std::function<std::string()>& make) {
  const fs::path folder = cache_folder() / "tools", file = folder / (digest(recipe) + digest(input));
  if (exists(file)) return read_bytes(file, kLargestInput);
  std::string output = make();
  if (is_usable(folder)) write_file(file, output);
  return output;
}

}  // namespace warpsim::cudart
