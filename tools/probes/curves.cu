// The curves that published benchmarks draw, for comparing a preset with them: latency and bandwidth against
// footprint, bandwidth against resident threads, and the five STREAM kernels. Prints `name/point value` lines.
// usage: curves latency|cache|occupancy|stream
#include "suite/latency.cuh"

enum class Stream { init, read, copy, scale, add, triad };

// One double per thread.
template <Stream kKind>
__global__ void stream(double* a, const double* b, const double* c) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (kKind == Stream::init) a[i] = 0.5;
  if (kKind == Stream::read && b[i] == 123) a[i] = 0;
  if (kKind == Stream::copy) a[i] = b[i];
  if (kKind == Stream::scale) a[i] = 0.4 * b[i];
  if (kKind == Stream::add) a[i] = b[i] + c[i];
  if (kKind == Stream::triad) a[i] = b[i] + 0.4 * c[i];
}

__global__ void dot(double* sums, const double* b, const double* c, size_t count) {
  double sum = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) sum += b[i] * c[i];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(sums + blockIdx.x, sum);
}

// Every block reads the same `count` floats, starting at a place of its own.
__global__ void reread(unsigned* out, const float* data, unsigned count, int turns) {
  unsigned at = (blockIdx.x * 37 * 4096 + threadIdx.x) % count;
  float sum = 0;
  for (int turn = 0; turn < turns; ++turn) {
    for (int k = 0; k < 8; ++k) sum += data[size_t{at} + k * 512];
    at = at + 4096 < count ? at + 4096 : threadIdx.x;
  }
  if (sum == 12345) *out = 1;
}

// GB/s between two lengths, which leaves the launch's own cost out. The first launch fills L2.
template <typename Launch>
double rate(const Bench& bench, size_t count, int bytes_each, Launch launch) {
  launch(count);
  const double shorter = bench.nanoseconds([&] { launch(count); });
  return static_cast<double>(count) * bytes_each / (bench.nanoseconds([&] { launch(2 * count); }) - shorter);
}

class Streams {
 public:
  explicit Streams(const Bench& bench) : bench_(bench) {}

  // Shared memory that is never used holds the blocks per SM down.
  template <Stream kKind>
  double measure(int arrays, int threads, int shared_bytes = 0) const {
    check(cudaFuncSetAttribute(stream<kKind>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    return rate(bench_, count_, arrays * sizeof(double), [&](size_t count) {
      stream<kKind><<<count / threads, threads, shared_bytes>>>(a_.as<double>(), b_.as<double>(), c_.as<double>());
    });
  }
  double measure_dot() const {
    return rate(bench_, count_, 2 * sizeof(double), [&](size_t count) {
      dot<<<2 * bench_.sms, 1024>>>(a_.as<double>(), b_.as<double>(), c_.as<double>(), count);
    });
  }

 private:
  const Bench& bench_;
  size_t count_ = 2 * bench_.l2_bytes / sizeof(double);
  Buffer a_{2 * count_ * sizeof(double)}, b_{2 * count_ * sizeof(double)}, c_{2 * count_ * sizeof(double)};
};

int main(int argc, char** argv) {
  Bench bench;
  bench.tries = 1;
  const std::string curve = argc > 1 ? argv[1] : "";
  if (curve == "latency") {
    for (const size_t kib : {32, 88, 352, 3338, 12797, 31330, 76690}) {
      if (kib * kKiB > 3 * bench.l2_bytes) break;
      const Buffer data(kib * kKiB);
      // A stride that shares no factor with the number of links reaches them all, in a scattered order.
      report("cycles", kib, ring_latency<true>(bench, {data.as(), unsigned(kib * 16), 1, kib * kKiB, 64 * 7919}));
    }
  } else if (curve == "cache") {
    for (const unsigned kib : {16, 2048}) {
      const Buffer data(kib * kKiB);
      const auto launch = [&](size_t turns) {
        reread<<<4 * bench.sms, 512>>>(bench.out, data.as<float>(), kib * kKiB / sizeof(float), turns);
      };
      // Hits are quick, so it takes more turns to make the start and the end of a launch count for little.
      report("gbs", kib, rate(bench, kib < 100 ? 64 : 8, 4 * bench.sms * 4096 * sizeof(float), launch));
    }
  } else if (curve == "occupancy") {
    const Streams streams(bench);
    const int shared = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) * 2 / 5;
    for (const int threads : {128, 256, 512, 1024}) {
      report("init.gbs", 2 * threads, streams.measure<Stream::init>(1, threads, shared));
      report("read.gbs", 2 * threads, streams.measure<Stream::read>(1, threads, shared));
      report("triad.gbs", 2 * threads, streams.measure<Stream::triad>(3, threads, shared));
    }
  } else if (curve == "stream") {
    const Streams streams(bench);
    report("copy.gbs", streams.measure<Stream::copy>(2, 1024));
    report("scale.gbs", streams.measure<Stream::scale>(2, 1024));
    report("add.gbs", streams.measure<Stream::add>(3, 1024));
    report("triad.gbs", streams.measure<Stream::triad>(3, 1024));
    report("dot.gbs", streams.measure_dot());
  } else {
    std::fprintf(stderr, "usage: curves latency|cache|occupancy|stream\n");
    return 2;
  }
}
