// Descriptions of tensors, for Hopper's tensor copies.
#include <algorithm>
#include <string>

#include "tools/driver/api/entry.h"
#include "traces/exec/tensor_map.h"

namespace warpsim::cudart {
namespace {

// What both functions are told. Enumerations are taken as numbers, since the descriptor's have the same values.
struct TensorFacts {
  unsigned element, rank;
  void* base;
  const std::uint64_t *sizes, *strides;
  const std::uint32_t* element_strides;
  unsigned interleave, swizzle, l2_promotion, fill;

  [[nodiscard]] bool is_complete() const {
    return rank != 0 && rank <= exec::kMaxTensorRank && sizes != nullptr && element_strides != nullptr &&
           (rank == 1 || strides != nullptr);
  }
};

// `map` has its box.
void encode(void* descriptor, const TensorFacts& facts, exec::TensorMap map) {
  const auto small = [](unsigned value) { return static_cast<std::uint8_t>(std::min(value, 255U)); };
  map.element = static_cast<exec::TensorElement>(small(facts.element));
  map.swizzle = static_cast<exec::TensorSwizzle>(small(facts.swizzle));
  map.rank = small(facts.rank);
  map.interleave = small(facts.interleave);
  map.base = number_of(facts.base);
  map.fill_with_nan = small(facts.fill);
  map.l2_promotion = small(facts.l2_promotion);
  std::copy_n(facts.sizes, facts.rank, map.sizes.begin());
  std::copy_n(facts.strides, facts.rank - 1, map.strides.begin());
  std::transform(facts.element_strides, facts.element_strides + facts.rank, map.element_strides.begin(), small);
  if (const std::optional<std::string> problem = map.problem()) {
    const std::string function = map.is_im2col ? "cuTensorMapEncodeIm2col" : "cuTensorMapEncodeTiled";
    ask(Warn{}, bytes_of_text(function + " refused a tensor: " + *problem));
    throw Failure{cudaErrorInvalidValue};
  }
  const exec::TensorMapBytes bytes = map.encode();
  std::memcpy(descriptor, &bytes, sizeof bytes);
}

void encode_tiled(void* descriptor, unsigned element, unsigned rank, void* base, const std::uint64_t* sizes,
                  const std::uint64_t* strides, const std::uint32_t* box, const std::uint32_t* element_strides,
                  unsigned interleave, unsigned swizzle, unsigned l2_promotion, unsigned fill) {
  const TensorFacts facts{element,         rank,       base,    sizes,        strides,
                          element_strides, interleave, swizzle, l2_promotion, fill};
  require(descriptor != nullptr && box != nullptr && facts.is_complete());
  exec::TensorMap map;
  std::copy_n(box, rank, map.box.begin());
  encode(descriptor, facts, map);
}

void encode_im2col(void* descriptor, unsigned element, unsigned rank, void* base, const std::uint64_t* sizes,
                   const std::uint64_t* strides, const int* lower_corner, const int* upper_corner,
                   std::uint32_t channels, std::uint32_t pixels, const std::uint32_t* element_strides,
                   unsigned interleave, unsigned swizzle, unsigned l2_promotion, unsigned fill) {
  const TensorFacts facts{element,         rank,       base,    sizes,        strides,
                          element_strides, interleave, swizzle, l2_promotion, fill};
  require(descriptor != nullptr && lower_corner != nullptr && upper_corner != nullptr && rank >= 3 &&
          facts.is_complete());
  exec::TensorMap map{.box = {channels}, .is_im2col = true, .pixels = pixels};
  std::copy_n(lower_corner, rank - 2, map.lower_corner.begin());
  std::copy_n(upper_corner, rank - 2, map.upper_corner.begin());
  encode(descriptor, facts, map);
}

// A descriptor starts with its tensor's address.
void replace_tensor_address(Address* descriptor, Address base) {
  require(base != 0 && base % 16 == 0);
  at(descriptor) = base;
}

}  // namespace

WARPSIM_DRIVER(cuTensorMapEncodeTiled, nothing, encode_tiled);
WARPSIM_DRIVER(cuTensorMapEncodeIm2col, nothing, encode_im2col);
WARPSIM_DRIVER(cuTensorMapReplaceAddress, nothing, replace_tensor_address);

}  // namespace warpsim::cudart
