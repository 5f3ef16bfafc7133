// The runtime's error codes that warpsim gives, with their documented numbers, so that it needs no CUDA header.
#pragma once

#include <cstdint>

namespace warpsim::cudart {

enum class Status : std::uint16_t {
  success = 0,
  invalid_value = 1,
  memory_allocation = 2,
  invalid_configuration = 9,
  invalid_pitch_value = 12,
  invalid_symbol = 13,
  invalid_memcpy_direction = 21,
  invalid_device_function = 98,
  no_device = 100,
  invalid_device = 101,
  device_uninitialized = 201,
  no_kernel_image_for_device = 209,
  unsupported_limit = 215,
  invalid_resource_handle = 400,
  illegal_state = 401,
  not_ready = 600,
  illegal_address = 700,
  launch_out_of_resources = 701,
  peer_access_already_enabled = 704,
  peer_access_not_enabled = 705,
  assertion = 710,
  host_memory_already_registered = 712,
  host_memory_not_registered = 713,
  illegal_instruction = 715,
  misaligned_address = 716,
  launch_failure = 719,
  cooperative_launch_too_large = 720,
  not_supported = 801,
  stream_capture_unsupported = 900,
  stream_capture_invalidated = 901,
  stream_capture_merge = 902,
  stream_capture_unmatched = 903,
  stream_capture_unjoined = 904,
  stream_capture_isolation = 905,
  stream_capture_implicit = 906,
  captured_event = 907,
  graph_exec_update_failure = 910,
  invalid_cluster_size = 912,
};

}  // namespace warpsim::cudart
