#include "tools/libraries/blas/lt_descriptors.h"

#include <cstring>
#include <map>
#include <span>

namespace warpsim::blas {
namespace {

// The fields of a descriptor, by the number of their attribute in cuBLASLt's header.
using Fields = std::map<int, std::span<std::byte>>;

template <typename T>
std::span<std::byte> field(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

Fields fields_of(Layout& of) {
  return {{0, field(of.type)},       {1, field(of.by_rows)},      {2, field(of.rows)},
          {3, field(of.columns)},    {4, field(of.leading)},      {5, field(of.batches)},
          {6, field(of.batch_step)}, {7, field(of.plane_offset)}, {8, field(of.is_list)}};
}

Fields fields_of(Matmul& of) {
  return {{0, field(of.compute)},
          {1, field(of.scale)},
          {2, field(of.pointer_mode)},
          {3, field(of.op_a)},
          {4, field(of.op_b)},
          {5, field(of.op_c)},
          {6, field(of.fill_mode)},
          {7, field(of.epilogue)},
          {8, field(of.bias)},
          {10, field(of.bias_batch_step)},
          {11, field(of.saved)},
          {12, field(of.saved_leading)},
          {13, field(of.saved_batch_step)},
          {14, field(of.alpha_batch_step)},
          {15, field(of.sm_count_target)},
          {17, field(of.a_scale)},
          {18, field(of.b_scale)},
          {19, field(of.other_scales[0])},
          {20, field(of.other_scales[1])},
          {21, field(of.other_scales[2])},
          {22, field(of.saved_type)},
          {23, field(of.other_scales[3])},
          {24, field(of.other_scales[4])},
          {25, field(of.fast_accumulation)},
          {26, field(of.bias_type)},
          {31, field(of.scale_modes[0])},
          {32, field(of.scale_modes[1])},
          {33, field(of.scale_modes[2])},
          {34, field(of.scale_modes[3])},
          {35, field(of.scale_modes[4])}};
}

Fields fields_of(Preference& of) {
  return {{0, field(of.search_mode)},   {1, field(of.workspace_bytes)}, {3, field(of.reduction_schemes)},
          {5, field(of.alignments[0])}, {6, field(of.alignments[1])},   {7, field(of.alignments[2])},
          {8, field(of.alignments[3])}, {9, field(of.waves)},           {12, field(of.implementations)}};
}

std::span<std::byte> find_field(const Fields& fields, int attribute) {
  if (!fields.contains(attribute)) refuse("attribute " + std::to_string(attribute));
  return fields.at(attribute);
}

void set_attribute(std::span<std::byte> place, In value, std::size_t bytes) {
  require(value != nullptr && bytes == place.size());
  std::memcpy(place.data(), value, bytes);
}

// With no room at all, the caller asks how much it takes.
void get_attribute(std::span<std::byte> place, Out value, std::size_t bytes, std::size_t* written) {
  require(bytes == 0 ? written != nullptr : value != nullptr && bytes == place.size());
  if (written != nullptr) *written = place.size();
  if (bytes != 0) std::memcpy(value, place.data(), bytes);
}

template <typename Descriptor>
void place_in(Descriptor* room, std::size_t bytes, const Descriptor& descriptor) {
  require(bytes >= sizeof descriptor, Failure::Reason::no_memory);
  at(room) = descriptor;
}

}  // namespace

#define WARPSIM_DESCRIPTOR(name, Kind)                                                                    \
  WARPSIM_BLAS_32(name##Destroy, (Kind * descriptor), delete descriptor)                                  \
  WARPSIM_BLAS_32(name##SetAttribute, (Kind * descriptor, int attribute, In value, std::size_t bytes),    \
                  set_attribute(find_field(fields_of(at(descriptor)), attribute), value, bytes))          \
  WARPSIM_BLAS_32(name##GetAttribute,                                                                     \
                  (Kind * descriptor, int attribute, Out value, std::size_t bytes, std::size_t* written), \
                  get_attribute(find_field(fields_of(at(descriptor)), attribute), value, bytes, written))

WARPSIM_DESCRIPTOR(cublasLtMatrixLayout, Layout)
WARPSIM_DESCRIPTOR(cublasLtMatmulDesc, Matmul)
WARPSIM_DESCRIPTOR(cublasLtMatmulPreference, Preference)

WARPSIM_BLAS_32(cublasLtMatrixLayoutCreate, (Layout * *made, Type type, Size rows, Size columns, Size leading),
                at(made) = new Layout{type, 0, rows, columns, leading})
WARPSIM_BLAS_32(cublasLtMatrixLayoutInit_internal,
                (Layout * room, std::size_t bytes, Type type, Size rows, Size columns, Size leading),
                place_in(room, bytes, {type, 0, rows, columns, leading}))
WARPSIM_BLAS_32(cublasLtMatmulDescCreate, (Matmul * *made, Compute compute, Type scale),
                at(made) = new Matmul{compute, scale})
WARPSIM_BLAS_32(cublasLtMatmulDescInit_internal, (Matmul * room, std::size_t bytes, Compute compute, Type scale),
                place_in(room, bytes, {compute, scale}))
WARPSIM_BLAS_32(cublasLtMatmulPreferenceCreate, (Preference * *made), at(made) = new Preference)
WARPSIM_BLAS_32(cublasLtMatmulPreferenceInit_internal, (Preference * room, std::size_t bytes),
                place_in(room, bytes, {}))

}  // namespace warpsim::blas
