#include "tests/support/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace warpsim::test {

Child::Child(std::vector<std::string> words, const std::string& folder) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_.path("out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, output_.path("err").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const int error = posix_spawnp(&id_, pointers.front(), &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), words.front());
}

Child::~Child() {
  if (id_ == 0) return;
  send(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Child::send(int signal) const {
  if (id_ != 0) kill(id_, signal);
}

Outcome Child::wait() {
  int status = 0;
  waitpid(id_, &status, 0);
  id_ = 0;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output_.read("out"), output_.read("err")};
}

// Test programs are built in its tests/ folder.
std::string build_folder() { return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path(); }

std::string warpsim_path() { return build_folder() + "/warpsim"; }

bool on_path(const std::string& program) { return run_program({"sh", "-c", "command -v \"$0\"", program}).status == 0; }

Outcome run_program(std::vector<std::string> words, const std::string& folder) {
  return Child(std::move(words), folder).wait();
}

Outcome run_warpsim(std::vector<std::string> words, const std::string& folder) {
  words.insert(words.begin(), warpsim_path());
  return run_program(std::move(words), folder);
}

}  // namespace warpsim::test
