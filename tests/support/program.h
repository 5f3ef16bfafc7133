// Runs the warpsim program, or any other, as a user would.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "tests/support/scratch.h"

namespace warpsim::test {

struct Outcome {
  int status = 0;  // 128 plus the signal, if one ended it
  std::string out, err;
};

// A running program, found on PATH, with no input. It is killed if the object goes before `wait`.
class Child {
 public:
  explicit Child(std::vector<std::string> words, const std::string& folder = ".");
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  void send(int signal) const;
  Outcome wait();

 private:
  Scratch output_;
  pid_t id_ = 0;
};

std::string build_folder();
std::string warpsim_path();
bool on_path(const std::string& program);

Outcome run_program(std::vector<std::string> words, const std::string& folder = ".");
Outcome run_warpsim(std::vector<std::string> words, const std::string& folder = ".");

}  // namespace warpsim::test
