// Climate: two-stream heat radiation through columns of air by the adding method, a lane to each part of the spectrum.
#include "../common.cuh"

constexpr int kLayers = 48, kBands = 32, kRungs = 40;

// Each layer is {temperature, absorbing gas, cloud, unused}. Calls report with the net flux under each layer.
#pragma nv_exec_check_disable
template <typename Report>
__host__ __device__ void column(const float4* air, const float2* table, int band, Report report) {
  float albedo[kLayers + 1], source[kLayers + 1], passed[kLayers], added[kLayers];
  albedo[kLayers] = 0.05f, source[kLayers] = 0.95f * table[(kRungs - 1) * kBands + band].y;
  for (int l = kLayers - 1; l >= 0; --l) {
    const float4 layer = air[l];
    const float position = (layer.x - 180) * 0.25f;
    const int rung = position;
    const float2 low = table[rung * kBands + band], high = table[(rung + 1) * kBands + band];
    const float part = position - rung, planck = low.y + part * (high.y - low.y);
    const float depth = layer.y * (low.x + part * (high.x - low.x)) + layer.z;
    float reflected = 0, through;
    if (layer.z > 0) {
      const float scattered = 0.6f * layer.z / depth, loss = 1.66f * (1 - 0.9f * scattered), back = 0.166f * scattered;
      const float k = sqrtf((loss - back) * (loss + back)), decay = expf(-k * depth);
      const float scale = 1 / (k * (1 + decay * decay) + loss * (1 - decay * decay));
      reflected = scale * back * (1 - decay * decay), through = scale * 2 * k * decay;
    } else {
      through = expf(-1.66f * depth);
    }
    const float emitted = (1 - reflected - through) * planck, bounces = 1 / (1 - reflected * albedo[l + 1]);
    passed[l] = through * bounces, added[l] = (reflected * source[l + 1] + emitted) * bounces;
    albedo[l] = reflected + through * passed[l] * albedo[l + 1];
    source[l] = emitted + passed[l] * (source[l + 1] + albedo[l + 1] * emitted);
  }
  float down = 0;
  for (int l = 0; l < kLayers; ++l) {
    down = passed[l] * down + added[l];
    report(l, down * albedo[l + 1] + source[l + 1] - down);
  }
}

__global__ void fluxes(const float4* __restrict__ air, const float2* __restrict__ table, float* __restrict__ net) {
  const int first = (blockIdx.x * blockDim.y + threadIdx.y) * kLayers;
  column(air + first, table, threadIdx.x, [&](int layer, float flux) {
    for (int step = 16; step > 0; step /= 2) flux += __shfl_down_sync(~0u, flux, step);
    if (threadIdx.x == 0) net[first + layer] = flux;
  });
}

int main() {
  const int columns = 3072;
  Random random(1);
  std::vector<float2> table;
  for (int i = 0; i < kRungs * kBands; ++i)
    table.push_back(
        {std::exp(i % kBands * 0.2f - 5) * random.uniform(0.8f, 1.2f), std::pow(0.55f + i / kBands * 0.012f, 4.0f)});
  std::vector<float4> air;
  for (int i = 0; i < columns * kLayers; ++i) {
    const float low = float(i % kLayers) / kLayers,
                cloud = low > 0.4f && random.below(3) == 0 ? random.uniform(0.1f, 2) : 0;
    air.push_back({200 + 90 * low + random.uniform(-10, 10), 0.05f + low * random.uniform(0.5f, 1), cloud, 0});
  }
  std::vector<float> want(air.size());
  for (int first = 0; first < columns * kLayers; first += kLayers)
    for (int band = 0; band < kBands; ++band)
      column(&air[first], table.data(), band, [&](int layer, float flux) { want[first + layer] += flux; });
  DeviceArray<float4> dair(air);
  DeviceArray<float2> dtable(table);
  DeviceArray<float> net(air.size());
  fluxes<<<columns / 4, dim3(kBands, 4)>>>(dair.data(), dtable.data(), net.data());
  Checks checks;
  checks.close("fluxes", net.to_host(), want, 3e-4);
  return checks.exit_code();
}
