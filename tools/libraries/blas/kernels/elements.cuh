// The types of elements, and how they are read and written. Narrow floats are computed as `float`.
#pragma once

#include "tools/libraries/blas/arguments.h"

namespace warpsim::blas {

using Index = std::int64_t;

template <typename Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real real, imaginary;

  __device__ Complex operator+(Complex other) const { return {real + other.real, imaginary + other.imaginary}; }
  __device__ Complex operator-(Complex other) const { return {real - other.real, imaginary - other.imaginary}; }
  __device__ Complex operator*(Complex other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
  __device__ bool operator!=(Complex other) const { return real != other.real || imaginary != other.imaginary; }
};

template <typename Value>
constexpr bool kIsComplex = false;
template <typename Real>
constexpr bool kIsComplex<Complex<Real>> = true;
template <typename Value>
constexpr bool kIsFloat = false;
template <>
constexpr bool kIsFloat<float> = true;

template <typename Value>
__device__ Value conjugate_if(bool wanted, Value value) {
  if constexpr (kIsComplex<Value>) value.imaginary = wanted ? -value.imaginary : value.imaginary;
  return value;
}

struct Half {
  std::uint16_t bits;

  __device__ static Half of(float value) {
    Half half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
    return half;
  }
  __device__ operator float() const {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
};

struct BFloat {
  std::uint16_t bits;

  __device__ static BFloat of(float value) {
    BFloat narrow;
#if __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(value));
#else
    const unsigned wide = __float_as_uint(value);
    narrow.bits = isnan(value) ? 0x7FFF : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16;  // to nearest, ties to even
#endif
    return narrow;
  }
  __device__ operator float() const { return __uint_as_float(unsigned{bits} << 16); }
};

// Both 8-bit floats are the upper bits of a half, apart from e4m3's bias and its one NaN.
__device__ inline float from_8_bits(std::uint8_t bits, Type type) {
  if (type == Type::i8) return static_cast<std::int8_t>(bits);
  if (type == Type::e5m2) return Half{static_cast<std::uint16_t>(bits << 8)};
  if ((bits & 0x7F) == 0x7F) return nanf("");
  return 256 * Half{static_cast<std::uint16_t>((bits & 0x80) << 8 | (bits & 0x7F) << 7)};
}

// Neighbours that are read or written in one access.
template <typename Element, int kCount>
struct alignas(sizeof(Element) * kCount) Pack {
  Element items[kCount];
};

template <typename Stored, typename Value, int kCount>
__device__ void read_as(const void* data, Index at, Value (&values)[kCount]) {
  const auto pack = *reinterpret_cast<const Pack<Stored, kCount>*>(static_cast<const Stored*>(data) + at);
  for (int i = 0; i < kCount; ++i) values[i] = pack.items[i];
}

template <typename Stored, typename Value, int kCount>
__device__ void write_as(const void* data, Index at, const Value (&values)[kCount]) {
  Pack<Stored, kCount> pack;
  for (int i = 0; i < kCount; ++i) {
    if constexpr (sizeof(Stored) == sizeof(Value)) {
      pack.items[i] = values[i];
    } else {
      pack.items[i] = Stored::of(values[i]);
    }
  }
  *reinterpret_cast<Pack<Stored, kCount>*>(static_cast<Stored*>(const_cast<void*>(data)) + at) = pack;
}

// One matrix of a batch. Only `float` has several stored types, which are told apart as the kernel runs.
template <typename Value>
struct View {
  const Matrix& matrix;
  const void* data;

  __device__ explicit View(const Matrix& of, int batch = 0) : matrix(of), data(of.data) {
    if (data == nullptr) return;
    data = of.is_list ? static_cast<const void* const*>(data)[batch]
                      : static_cast<const char*>(data) + batch * of.batch_step * bytes_of(of.type);
  }

  __device__ explicit operator bool() const { return data != nullptr; }
  __device__ Index place(Index row, Index column) const { return row * matrix.row_step + column * matrix.column_step; }

  // Whether each `count` rows of a column can be moved as one Pack.
  __device__ bool packs(int count) const {
    return data == nullptr || (matrix.row_step == 1 && matrix.column_step % count == 0 &&
                               (reinterpret_cast<std::uintptr_t>(data) & (count * bytes_of(matrix.type) - 1)) == 0);
  }

  template <int kCount>
  __device__ void read(Index row, Index column, Value (&values)[kCount]) const {
    const Index at = place(row, column);
    if constexpr (kIsFloat<Value>) {
      if (matrix.type == Type::f16) return read_as<Half>(data, at, values);
      if (matrix.type == Type::bf16) return read_as<BFloat>(data, at, values);
    }
    read_as<Value>(data, at, values);
  }

  template <int kCount>
  __device__ void write(Index row, Index column, const Value (&values)[kCount]) const {
    const Index at = place(row, column);
    if constexpr (kIsFloat<Value>) {
      if (matrix.type == Type::f16) return write_as<Half>(data, at, values);
      if (matrix.type == Type::bf16) return write_as<BFloat>(data, at, values);
    }
    write_as<Value>(data, at, values);
  }

  __device__ Value get(Index row, Index column = 0) const {
    Value one[1];
    read(row, column, one);
    return conjugate_if(matrix.conjugate, one[0]);
  }

  __device__ void set(Index row, Index column, Value value) const {
    const Value one[1]{value};
    write(row, column, one);
  }
};

template <typename Value>
__device__ Value value_of(const Scalar& scalar) {
  if constexpr (kIsComplex<Value>) {
    using Real = decltype(Value::real);
    if (scalar.address == nullptr) return {static_cast<Real>(scalar.real), static_cast<Real>(scalar.imaginary)};
    const Real* const parts = static_cast<const Real*>(scalar.address);
    return {parts[0], bytes_of(scalar.type) == sizeof(Value) ? parts[1] : 0};
  } else {
    if (scalar.address == nullptr) return static_cast<Value>(scalar.real);
    if (kIsFloat<Value> && scalar.type == Type::f16) return *static_cast<const Half*>(scalar.address);
    return *static_cast<const Value*>(scalar.address);
  }
}

}  // namespace warpsim::blas
