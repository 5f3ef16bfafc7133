// cuRAND's host API, for its default generator and Philox.
#include <algorithm>
#include <map>
#include <type_traits>
#include <utility>

#include "tools/libraries/common/runtime.h"
#include "tools/libraries/random/xorwow_streams.h"

extern "C" const char generators_fatbin[];

namespace warpsim::random {
namespace {

using namespace libraries;

constexpr Library kCurand{"cuRAND", {101, 104, 103, 102, 201, 105}};
constexpr int kCurandVersion = 10400;

struct Generator {
  bool is_philox, on_host;
  cudaStream_t stream = nullptr;
  std::uint64_t seed = 0, offset = 0, drawn = 0;
  std::size_t last_bytes = 0;  // of each value in the latest call
  std::uint32_t series = 0;
  std::vector<Xorwow> streams{};  // empty until they are first used
  void* device_streams = nullptr;
};

Generator& created(Generator* generator) {
  require(generator != nullptr, Failure::Reason::no_handle);
  return *generator;
}

// `kind` is a curandRngType_t.
Generator* create(int kind, bool on_host) {
  constexpr int kDefault = 100, kXorwow = 101, kPhilox = 161;
  static const std::map<int, std::string> kOthers{{121, "MRG32K3A"}, {141, "MTGP32"}, {142, "MT19937"}};
  if (kind != kDefault && kind != kXorwow && kind != kPhilox) {
    refuse("the generator " + (kOthers.contains(kind) ? kOthers.at(kind) : "numbered " + std::to_string(kind)) +
           " (there are XORWOW, the default, and PHILOX4_32_10)");
  }
  return new Generator{kind == kPhilox, on_host};
}

Generator& restarted(Generator* generator) {
  created(generator).streams.clear();
  generator->drawn = generator->series = 0;
  return *generator;
}

Xorwow* ready_streams(Generator& generator) {
  constexpr std::size_t kBytes = kXorwowStreams * sizeof(Xorwow);
  if (generator.streams.empty()) {
    std::vector<Xorwow> streams = xorwow_streams(generator.seed, generator.offset);
    if (!generator.on_host) {
      if (generator.device_streams == nullptr) check(WARPSIM_RUNTIME(cudaMalloc)(&generator.device_streams, kBytes));
      copy_and_wait(generator.device_streams, streams.data(), kBytes, generator.stream);
    }
    generator.streams = std::move(streams);
  }
  return generator.on_host ? generator.streams.data() : static_cast<Xorwow*>(generator.device_streams);
}

void launch_generator(const std::string& name, std::uint64_t threads, cudaStream_t stream, const Order& order) {
  static const auto* const kKernels =
      new Kernels(generators_fatbin, "stand_in_curand_",
                  {"xorwow_u32", "xorwow_f32", "xorwow_f64", "philox_u32", "philox_f32", "philox_f64"});
  kKernels->launch(name, {blocks_for(threads, kRandomThreads), kRandomThreads, stream}, order);
}

template <typename Value>
void generate(Generator* handle, Value* results, std::size_t count, Shape shape = Shape::uniform, double mean = 0,
              double deviation = 1) {
  Generator& generator = created(handle);
  if (std::exchange(generator.last_bytes, sizeof(Value)) != sizeof(Value) && generator.drawn != 0) ++generator.series;
  Order order{
      results, count, generator.offset, generator.offset + generator.drawn, generator.seed, generator.series, nullptr,
      shape,   mean,  deviation};
  require(generator.is_philox || count % order.values_per_draw() == 0, Failure::Reason::wrong_length);
  if (count == 0) return;
  require(results != nullptr);
  const std::uint64_t draws = generator.is_philox ? count : count / order.values_per_draw();
  const std::uint64_t threads =
      generator.is_philox ? (order.position % 4 + count + 3) / 4 : std::min<std::uint64_t>(draws, kXorwowStreams);
  if (!generator.is_philox) order.streams = ready_streams(generator);
  if (generator.on_host) {
    for (std::uint64_t thread = 0; thread < threads; ++thread)
      (generator.is_philox ? generate_philox<Value> : generate_xorwow<Value>)(order, thread);
  } else {
    const std::string type = std::is_integral_v<Value> ? "u32" : sizeof(Value) == 4 ? "f32" : "f64";
    launch_generator((generator.is_philox ? "philox_" : "xorwow_") + type, threads, generator.stream, order);
  }
  generator.drawn += draws;
}

}  // namespace

#define WARPSIM_RANDOM(name, parameters, ...)         \
  extern "C" int name parameters {                    \
    return kCurand.call(#name, [&] { __VA_ARGS__; }); \
  }

WARPSIM_RANDOM(curandCreateGenerator, (Generator * *generator, int kind), at(generator) = create(kind, false))
WARPSIM_RANDOM(curandCreateGeneratorHost, (Generator * *generator, int kind), at(generator) = create(kind, true))
WARPSIM_RANDOM(curandDestroyGenerator, (Generator * generator), {
  if (created(generator).device_streams != nullptr) WARPSIM_RUNTIME(cudaFree)(generator->device_streams);
  delete generator;
})
WARPSIM_RANDOM(curandGetVersion, (int* version), at(version) = kCurandVersion)
WARPSIM_RANDOM(curandGetProperty, (int part, int* value), {
  require(part >= 0 && part <= 2);
  at(value) = part == 0 ? kCurandVersion / 1000 : part == 1 ? kCurandVersion / 100 % 10 : kCurandVersion % 100;
})
WARPSIM_RANDOM(curandSetStream, (Generator * generator, cudaStream_t stream), created(generator).stream = stream)
WARPSIM_RANDOM(curandSetPseudoRandomGeneratorSeed, (Generator * generator, std::uint64_t seed),
               restarted(generator).seed = seed)
WARPSIM_RANDOM(curandSetGeneratorOffset, (Generator * generator, std::uint64_t offset),
               restarted(generator).offset = offset)
// The best, default, legacy and dynamic orders all allow this one.
WARPSIM_RANDOM(curandSetGeneratorOrdering, (Generator * generator, int ordering), {
  constexpr int kBest = 100, kSeeded = 102, kDynamic = 104;
  created(generator);
  require(ordering >= kBest && ordering <= kDynamic);
  if (ordering == kSeeded) refuse("CURAND_ORDERING_PSEUDO_SEEDED");
})
WARPSIM_RANDOM(curandGenerateSeeds, (Generator * generator),
               if (!created(generator).is_philox) ready_streams(*generator))
WARPSIM_RANDOM(curandGenerate, (Generator * generator, std::uint32_t* results, std::size_t count),
               generate(generator, results, count))

#define WARPSIM_DISTRIBUTIONS(suffix, Real)                                                                 \
  WARPSIM_RANDOM(curandGenerateUniform##suffix, (Generator * generator, Real * results, std::size_t count), \
                 generate(generator, results, count))                                                       \
  WARPSIM_RANDOM(curandGenerateNormal##suffix,                                                              \
                 (Generator * generator, Real * results, std::size_t count, Real mean, Real deviation),     \
                 generate(generator, results, count, Shape::normal, mean, deviation))                       \
  WARPSIM_RANDOM(curandGenerateLogNormal##suffix,                                                           \
                 (Generator * generator, Real * results, std::size_t count, Real mean, Real deviation),     \
                 generate(generator, results, count, Shape::log_normal, mean, deviation))

WARPSIM_DISTRIBUTIONS(, float)
WARPSIM_DISTRIBUTIONS(Double, double)

// The rest of cuRAND's symbols. Each lets a program load, and names itself if it is called.
WARPSIM_RANDOM(curandCreatePoissonDistribution, (), refuse(""))
WARPSIM_RANDOM(curandDestroyDistribution, (), refuse(""))
WARPSIM_RANDOM(curandGenerateLongLong, (), refuse(""))
WARPSIM_RANDOM(curandGeneratePoisson, (), refuse(""))
WARPSIM_RANDOM(curandGeneratePoissonMethod, (), refuse(""))
WARPSIM_RANDOM(curandGetDirectionVectors32, (), refuse(""))
WARPSIM_RANDOM(curandGetDirectionVectors64, (), refuse(""))
WARPSIM_RANDOM(curandGetScrambleConstants32, (), refuse(""))
WARPSIM_RANDOM(curandGetScrambleConstants64, (), refuse(""))
WARPSIM_RANDOM(curandSetQuasiRandomGeneratorDimensions, (), refuse(""))

}  // namespace warpsim::random
