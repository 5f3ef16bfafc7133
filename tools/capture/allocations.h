// The program's allocations, of which the capture stores those that its launches can reach.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/capture/driver.h"
#include "tools/capture/writer.h"

namespace warpsim::capturing {

class Allocations {
 public:
  enum class Kind : std::uint8_t {
    device,
    shared_with_host,  // pinned or managed, so the host may write it at any time
    reserved,          // addresses with no memory behind them, until some is mapped
  };

  explicit Allocations(Writer& writer) : writer_(writer) {}

  void add(Address address, std::uint64_t bytes, Kind kind);
  // The module's own record allocates it.
  void add_variable(Address address, std::uint64_t bytes);
  void remove(Address address);
  void map(Address address, std::uint64_t bytes, std::uint64_t handle);
  void unmap(Address address, std::uint64_t bytes);

  // Work that the capture leaves out has run, and may have changed anything.
  void forget_contents() { ++epoch_; }
  // Whether a replay would have the right contents there.
  [[nodiscard]] bool is_stored(Address address) const;
  // The words that point into an allocation.
  std::vector<Address> pointers_among(std::string_view parameters);
  // Stores the allocations at these addresses, and all that they point to, unless they are stored already.
  void store(std::vector<Address> addresses);
  void store_what_is_named_in(std::string_view bytes) { store(known_pointers_among(bytes)); }
  // Stores what the host has written since `note_shared_contents`.
  void store_host_writes();
  void note_shared_contents();

  // How many bytes from there on can be read.
  [[nodiscard]] std::uint64_t readable_from(Address address) const;

 private:
  struct Part {
    std::uint64_t bytes = 0, handle = 0;
  };
  struct Allocation {
    std::uint64_t bytes = 0;
    Kind kind = Kind::device;
    std::map<Address, Part> parts{};  // that have memory
    bool is_in_file = false, had_contents = false;
    std::uint64_t stored_epoch = 0;
    std::size_t digest = 0;  // of one that is shared with the host
  };
  using Entry = std::pair<const Address, Allocation>;

  [[nodiscard]] const Entry* find(Address address) const;
  Entry* find(Address address) { return const_cast<Entry*>(std::as_const(*this).find(address)); }
  void ask_driver_about(Address address);
  [[nodiscard]] std::vector<Address> known_pointers_among(std::string_view bytes) const;
  void store_contents(Entry& entry, std::vector<Address>& pointers);
  static std::size_t digest_of(const Entry& entry);

  Writer& writer_;
  std::map<Address, Allocation> allocations_;
  std::uint64_t epoch_ = 1;
};

}  // namespace warpsim::capturing
