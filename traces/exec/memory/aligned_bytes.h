// Zeroed storage for rows of lanes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace warpsim::exec {

class AlignedBytes {
 public:
  static constexpr std::size_t kAlignment = 64;

  AlignedBytes() = default;
  // calloc leaves fresh pages untouched, so a large stack that is hardly used costs little.
  explicit AlignedBytes(std::size_t bytes) : storage_(static_cast<std::byte*>(std::calloc(bytes + kAlignment, 1))) {
    if (storage_ == nullptr) throw std::bad_alloc();
  }

  [[nodiscard]] std::byte* data() const {
    return storage_.get() + -reinterpret_cast<std::uintptr_t>(storage_.get()) % kAlignment;
  }

 private:
  struct Free {
    void operator()(std::byte* storage) const { std::free(storage); }
  };
  std::unique_ptr<std::byte, Free> storage_;
};

}  // namespace warpsim::exec
