// What an instruction's neighbours say about it.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "traces/sass/listing.h"

namespace warpsim::sass {

class Surroundings {
 public:
  explicit Surroundings(const CodeSection& code);

  // In a short loop that yields or sleeps. Volatile and plain loads of shared memory differ in nothing else.
  [[nodiscard]] bool may_poll(const Instruction& instruction) const { return polls_[index_of(instruction)]; }
  [[nodiscard]] bool follows_fence(const Instruction& instruction) const;
  // The WARPSYNC.COLLECTIVE whose region it is in, or null.
  [[nodiscard]] const Instruction* collective_of(const Instruction& instruction) const;
  // Whose groups a DEPBAR counts on that scoreboard. Nothing if the timing model cannot count them.
  [[nodiscard]] std::optional<AsyncQueue> queue_on(unsigned scoreboard, const Instruction& wait) const;
  [[nodiscard]] bool is_counted(const Instruction& instruction) const;
  // The number that was last moved into that uniform register, if one was.
  [[nodiscard]] std::optional<std::uint32_t> uniform_value(unsigned reg, const Instruction& user) const;
  // Whether a function restores a convergence barrier, which it does in order to use that again while it is in use.
  [[nodiscard]] bool restores_barriers() const { return restores_barriers_; }

 private:
  static std::size_t index_of(const Instruction& instruction) { return instruction.offset / kOpBytes; }
  [[nodiscard]] std::span<const Instruction> before(const Instruction& instruction, std::size_t most) const;
  void mark_if_polling(std::size_t first, std::size_t last);

  std::span<const Instruction> code_;
  std::vector<bool> polls_;
  std::vector<const Instruction*> commits_;  // of asynchronous copies
  std::optional<unsigned> counted_;          // a scoreboard
  bool restores_barriers_ = false;
};

}  // namespace warpsim::sass
