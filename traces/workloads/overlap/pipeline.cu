// Copy in, compute, copy out: in one piece, and then in chunks over four streams so that the three overlap.
#include "overlap.cuh"

int main(int argc, char** argv) {
  constexpr int kVectors = 1 << 20, kStreams = 4;
  const Stopwatch stopwatch(argc, argv);
  float4* const input = pinned_zeros<float4>(kVectors);
  float4* const output = pinned_zeros<float4>(kVectors);
  DeviceArray<float4> from(kVectors), to(kVectors);
  const cudaStream_t streams[kStreams] = {new_stream(), new_stream(), new_stream(), new_stream()};
  const auto in_chunks = [&](int chunks) {
    const int count = kVectors / chunks;
    for (int chunk = 0; chunk < chunks; ++chunk) {
      const int first = chunk * count;
      const cudaStream_t stream = streams[chunk % kStreams];
      cudaMemcpyAsync(from.data() + first, input + first, count * sizeof(float4), cudaMemcpyHostToDevice, stream);
      scale<<<16, 256, 0, stream>>>(from.data() + first, to.data() + first, count);
      cudaMemcpyAsync(output + first, to.data() + first, count * sizeof(float4), cudaMemcpyDeviceToHost, stream);
    }
  };
  stopwatch.time("whole", [&] { in_chunks(1); });
  stopwatch.time("eight_chunks", [&] { in_chunks(8); });
}
