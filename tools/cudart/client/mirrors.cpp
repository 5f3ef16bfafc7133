#include "tools/cudart/client/mirrors.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <vector>

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {
namespace {

struct Mirror {
  MirroredRange range;
  std::vector<std::byte> filled{};  // what it held before warpsim's turn; empty if nothing is to be read back
};

std::map<Address, Mirror>& mirrors() {
  static auto* const kMirrors = new std::map<Address, Mirror>;  // static destructors may still make calls
  return *kMirrors;
}

// Through the system, which fails where memcpy would crash: programs free memory that is still registered.
bool copy_to_mirror(const MirroredRange& range) {
  for (std::uint64_t done = 0; done < range.bytes;) {
    const ssize_t count = pwrite(shared_memory_file(), pointer_to(range.first + done), range.bytes - done,
                                 static_cast<off_t>(range.offset + done));
    if (count <= 0) return false;
    done += static_cast<std::uint64_t>(count);
  }
  return true;
}

}  // namespace

void add_mirror(const MirroredRange& range) {
  if (range.bytes > 0) mirrors()[range.first] = {range};
}

void remove_mirrors(Address first, std::uint64_t bytes) {
  mirrors().erase(mirrors().lower_bound(first), mirrors().lower_bound(first + bytes));
}

void fill_mirrors() {
  for (auto& [first, mirror] : mirrors()) {
    const MirroredRange& range = mirror.range;
    mirror.filled.clear();
    if (copy_to_mirror(range) && range.writable) mirror.filled.assign(range.mirror, range.mirror + range.bytes);
  }
}

// Only the bytes that changed, since other threads may have written the rest meanwhile.
void read_back_mirrors() {
  for (auto& [first, mirror] : mirrors()) {
    const std::byte* const now = mirror.range.mirror;
    if (mirror.filled.empty() || std::memcmp(now, mirror.filled.data(), mirror.filled.size()) == 0) continue;
    for (std::size_t index = 0; index < mirror.filled.size(); ++index) {
      if (now[index] != mirror.filled[index]) pointer_to<std::byte*>(first)[index] = mirror.filled[index] = now[index];
    }
  }
}

}  // namespace warpsim::cudart
