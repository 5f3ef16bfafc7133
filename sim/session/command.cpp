#include "sim/session/command.h"

#include <array>

namespace warpsim {

std::string_view name_of(CopyKind kind) {
  constexpr std::array<std::string_view, 6> kNames{"host_to_device", "device_to_host", "device_to_device",
                                                   "peer",           "host_to_host",   "fill"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace warpsim
