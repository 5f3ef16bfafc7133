// The descriptor behind a texture or surface object.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "traces/exec/device_memory.h"
#include "traces/stream/basics.h"

namespace warpsim::exec {

// Enumerators have the values of the runtime's cudaChannelFormatKind and cudaTextureAddressMode.
enum class ChannelKind : std::uint8_t { signed_integer, unsigned_integer, floating };
enum class AddressMode : std::uint8_t { wrap, clamp, mirror, border };

// An object is this struct's bytes in device memory: fill it, check it with `problem`, and copy it there.
// Arrays are kept like pitched memory, line after line and slice after slice. A surface needs no sampling fields.
struct Texture {
  static constexpr std::uint32_t kMagic = 0x74786574;

  std::uint32_t magic = kMagic;
  std::array<std::uint32_t, 3> size{1, 1, 1};  // in texels; the last is the number of layers or faces, if it has those
  Address texels = 0;
  std::uint64_t line_pitch = 0, slice_pitch = 0;  // in bytes
  ChannelKind kind = ChannelKind::floating;
  std::uint8_t channels = 1;       // 1, 2 or 4
  std::uint8_t channel_bits = 32;  // 8, 16 or 32
  std::uint8_t is_buffer = 0;      // 1 for cudaResourceTypeLinear, which is never filtered and reads zeros outside

  std::array<AddressMode, 3> address_modes{AddressMode::clamp, AddressMode::clamp, AddressMode::clamp};
  std::uint8_t linear_filter = 0;
  std::uint8_t normalized_coordinates = 0;
  std::uint8_t normalized_read = 0;  // integer channels are read as floats in [0, 1] or [-1, 1]
  std::array<std::uint8_t, 6> unused{};
  std::array<float, 4> border{};

  [[nodiscard]] unsigned texel_bytes() const { return channels * channel_bits / 8U; }
  // Why the runtime would refuse it, if it would.
  [[nodiscard]] std::optional<std::string> problem() const;
};
static_assert(sizeof(Texture) == 72);

// Machine code reads only 32 bits of an object's handle, so that counts the places at which an allocation can start.
constexpr std::uint64_t handle_of_object(Address address) {
  return (address - DeviceMemory::kFirstAddress) / DeviceMemory::kAlignment + 1;
}
constexpr Address object_of_handle(std::uint64_t handle) {
  return DeviceMemory::kFirstAddress + (handle - 1) * DeviceMemory::kAlignment;
}

}  // namespace warpsim::exec
