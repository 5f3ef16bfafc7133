#include "traces/stream/op.h"

#include <algorithm>

namespace warpsim {

std::string_view name_of(OpClass kind) {
  static constexpr auto kNames = std::to_array<std::string_view>({"alu",
                                                                  "int_multiply",
                                                                  "int_multiply_wide",
                                                                  "fp32",
                                                                  "fp16",
                                                                  "bf16",
                                                                  "fp64",
                                                                  "special",
                                                                  "convert",
                                                                  "convert_wide",
                                                                  "uniform",
                                                                  "system_register",
                                                                  "clock",
                                                                  "tensor",
                                                                  "tensor_async",
                                                                  "shuffle",
                                                                  "match",
                                                                  "warp_reduce",
                                                                  "constant_load",
                                                                  "load",
                                                                  "store",
                                                                  "atomic",
                                                                  "reduction",
                                                                  "texture",
                                                                  "prefetch",
                                                                  "async_copy",
                                                                  "bulk_load",
                                                                  "bulk_store",
                                                                  "commit_group",
                                                                  "wait_group",
                                                                  "barrier",
                                                                  "barrier_arrive",
                                                                  "cluster_arrive",
                                                                  "cluster_wait",
                                                                  "signal",
                                                                  "wait_signals",
                                                                  "fence",
                                                                  "sleep",
                                                                  "branch",
                                                                  "converge",
                                                                  "nop",
                                                                  "added",
                                                                  "await"});
  static_assert(kNames.size() == kOpClassCount);
  return kNames[static_cast<unsigned>(kind)];
}

std::optional<OpClass> op_class_named(std::string_view name) {
  for (unsigned kind = 0; static_cast<OpClass>(kind) != OpClass::await; ++kind) {
    if (name_of(static_cast<OpClass>(kind)) == name) return static_cast<OpClass>(kind);
  }
  return std::nullopt;
}

RecordRange records_of(OpClass kind) {
  using enum OpClass;
  const auto among = [kind](std::initializer_list<OpClass> kinds) { return std::ranges::count(kinds, kind) != 0; };
  if (among({async_copy, bulk_load})) return {2, 2};
  if (among({load, store, atomic, reduction, texture, prefetch, bulk_store, signal, wait_signals, sleep}))
    return {1, 1};
  return {0, among({match, constant_load, barrier, barrier_arrive, cluster_arrive}) ? 1U : 0U};
}

std::uint8_t last_detail_of(OpClass kind) {
  if (kind == OpClass::tensor || kind == OpClass::tensor_async) return kTensorTypeCount - 1;
  if (has_cache_hint(kind) || kind == OpClass::added) return 0xff;
  if (kind == OpClass::wait_group) return kAsyncQueueCount - 1;
  return kind == OpClass::signal ? 1 : 2;
}

std::string_view name_of(TensorType type) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"fp16", "fp16_fp32", "bf16", "tf32", "fp64", "int8", "fp8"});
  static_assert(kNames.size() == kTensorTypeCount);
  return kNames[static_cast<unsigned>(type)];
}

}  // namespace warpsim
