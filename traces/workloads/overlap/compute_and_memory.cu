// A kernel that computes and one that streams through memory, one after the other and then on the same SMs at once.
#include "overlap.cuh"

int main(int argc, char** argv) {
  constexpr int kSms = 132, kVectors = 4 << 20;
  const Stopwatch stopwatch(argc, argv);
  DeviceArray<float> values(kSms * 128);
  DeviceArray<float4> from(kVectors), to(kVectors);
  const cudaStream_t one = new_stream(), two = new_stream();
  const auto both = [&](cudaStream_t stream_of_second) {
    iterate<<<kSms, 128, 0, one>>>(values.data(), 20000);
    scale<<<kSms * 6, 256, 0, stream_of_second>>>(from.data(), to.data(), kVectors);
  };
  stopwatch.time("one_stream", [&] { both(one); });
  stopwatch.time("two_streams", [&] { both(two); });
}
