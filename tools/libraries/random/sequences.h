// The two generators of the cuRAND stand-in, laid out as cuRAND lays out its results. Kernels and generators on the
// host run the same code.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define WARPSIM_ANYWHERE __host__ __device__
#else
#define WARPSIM_ANYWHERE
#endif

namespace warpsim::random {

constexpr int kXorwowStreams = 4096, kPhiloxStreams = 65536, kRandomThreads = 128;

// Marsaglia's xorshift generator with a counter added.
struct Xorwow {
  static constexpr std::uint32_t kCounterStep = 362437;
  std::uint32_t bits[5], counter;

  WARPSIM_ANYWHERE std::uint32_t next() {
    const std::uint32_t oldest = bits[0] ^ bits[0] >> 2;
    for (int i = 0; i < 4; ++i) bits[i] = bits[i + 1];
    bits[4] ^= bits[4] << 4 ^ oldest ^ oldest << 1;
    counter += kCounterStep;
    return bits[4] + counter;
  }
};

// Philox 4x32-10, by Salmon and others: it encrypts a counter, so it can start anywhere.
WARPSIM_ANYWHERE inline void philox(std::uint64_t seed, std::uint32_t series, std::uint32_t stream,
                                    std::uint64_t counter, std::uint32_t* words) {
  const auto low = [](std::uint64_t wide) { return static_cast<std::uint32_t>(wide); };
  std::uint32_t key[2]{low(seed), low(seed >> 32)};
  words[0] = low(counter);
  words[1] = low(counter >> 32);
  words[2] = stream;
  words[3] = series;
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0], second = std::uint64_t{0xCD9E8D57} * words[2];
    words[0] = low(second >> 32) ^ words[1] ^ key[0];
    words[1] = low(second);
    words[2] = low(first >> 32) ^ words[3] ^ key[1];
    words[3] = low(first);
    key[0] += 0x9E3779B9;
    key[1] += 0xBB67AE85;
  }
}

enum class Shape : int { uniform, normal, log_normal };

struct Order {
  void* results;
  std::uint64_t count, offset, position, seed;  // the position is the offset plus the draws that were made since
  // Doubles use up Philox's counters twice as fast, so a change of precision starts a new series, and none is used
  // twice.
  std::uint32_t series;
  Xorwow* streams;
  Shape shape;
  double mean, deviation;

  // Normal values come in pairs.
  [[nodiscard]] WARPSIM_ANYWHERE unsigned values_per_draw() const { return shape == Shape::uniform ? 1 : 2; }
};

// Floats are above 0 and at most 1.
template <typename Value, typename Source>
WARPSIM_ANYWHERE Value uniform(Source& source) {
  const std::uint32_t word = source.next();
  if constexpr (sizeof(Value) == 8) {
    return static_cast<double>(word ^ std::uint64_t{source.next()} << 21) * 0x1p-53 + 0x1p-54;
  } else if constexpr (Value(0.5) != 0) {
    return static_cast<float>(word) * 0x1p-32F + 0x1p-33F;
  } else {
    return word;
  }
}

// Box and Muller's method makes two normal values of two uniform ones.
template <typename Value, typename Source>
WARPSIM_ANYWHERE void draw(const Order& order, Source& source, Value* values) {
  values[0] = uniform<Value>(source);
  if constexpr (Value(0.5) != 0) {
    if (order.shape == Shape::uniform) return;
    const Value radius = std::sqrt(-2 * std::log(values[0])) * static_cast<Value>(order.deviation);
    const Value half_turns = 2 * uniform<Value>(source);
#ifdef __CUDA_ARCH__
    sincospi(half_turns, &values[0], &values[1]);
#else
    values[0] = static_cast<Value>(std::sin(M_PI * half_turns));
    values[1] = static_cast<Value>(std::cos(M_PI * half_turns));
#endif
    for (int i = 0; i < 2; ++i) {
      values[i] = static_cast<Value>(order.mean) + radius * values[i];
      if (order.shape == Shape::log_normal) values[i] = std::exp(values[i]);
    }
  }
}

// Draws go to the streams in turn, and a thread makes all those of one stream.
template <typename Value>
WARPSIM_ANYWHERE void generate_xorwow(const Order& order, std::uint64_t thread) {
  const unsigned each = order.values_per_draw();
  if (thread >= kXorwowStreams) return;
  Xorwow& kept = order.streams[(order.position + thread) % kXorwowStreams];
  Xorwow stream = kept;
  for (std::uint64_t at = thread * each; at < order.count; at += std::uint64_t{kXorwowStreams} * each) {
    Value values[2]{};
    draw(order, stream, values);
    static_cast<Value*>(order.results)[at] = values[0];
    if (each == 2) static_cast<Value*>(order.results)[at + 1] = values[1];
  }
  kept = stream;
}

// Groups of four values go to the streams in turn, and a thread makes one group.
template <typename Value>
WARPSIM_ANYWHERE void generate_philox(const Order& order, std::uint64_t thread) {
  constexpr unsigned kCounters = sizeof(Value) / 4;
  struct {
    std::uint32_t words[4 * kCounters];
    unsigned used;
    WARPSIM_ANYWHERE std::uint32_t next() { return words[used++]; }
  } source{};
  const std::uint64_t group = order.position / 4 + thread;
  const auto stream = static_cast<std::uint32_t>(group % kPhiloxStreams);
  const std::uint64_t skipped = (order.offset / 4 + kPhiloxStreams - 1 - stream) / kPhiloxStreams;
  const std::uint64_t counter = skipped + (group / kPhiloxStreams - skipped) * kCounters;
  for (std::uint64_t i = 0; i < kCounters; ++i)
    philox(order.seed, order.series, stream, counter + i, source.words + 4 * i);
  Value values[4]{};
  if (order.shape == Shape::uniform) {
    for (Value& value : values) value = uniform<Value>(source);
  } else {
    draw(order, source, values);
    source.used = 2 * kCounters;
    draw(order, source, values + 2);
  }
  for (unsigned i = 0; i < 4; ++i) {
    const std::uint64_t at = 4 * group + i - order.position;  // wraps round for a value before the first
    if (at < order.count) static_cast<Value*>(order.results)[at] = values[i];
  }
}

}  // namespace warpsim::random
