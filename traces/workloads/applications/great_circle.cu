// Navigation: each traveller's nearest airport, by the haversine formula.
#include "../common.cuh"

struct Place {
  float latitude, longitude;
};

__host__ __device__ float nearest(Place from, const Place* airports, int count) {
  float best = 1e30f;
  for (int a = 0; a < count; ++a) {
    const float north = sinf((airports[a].latitude - from.latitude) / 2);
    const float east = sinf((airports[a].longitude - from.longitude) / 2);
    const float h = north * north + cosf(from.latitude) * cosf(airports[a].latitude) * east * east;
    best = fminf(best, 2 * atan2f(sqrtf(h), sqrtf(1 - h)));
  }
  return best;
}

__global__ void search(const Place* travellers, int n, const Place* airports, int count, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = nearest(travellers[i], airports, count);
}

std::vector<Place> random_places(int count, int seed) {
  Random random(seed);
  std::vector<Place> places(count);
  for (Place& place : places) place = {random.uniform(-1.2f, 1.2f), random.uniform(-1.5f, 1.5f)};
  return places;
}

int main() {
  const int n = 40000, count = 20;
  const auto travellers = random_places(n, 1), airports = random_places(count, 2);
  std::vector<float> want(n);
  for (int i = 0; i < n; ++i) want[i] = nearest(travellers[i], airports.data(), count);
  DeviceArray<Place> dtravellers(travellers), dairports(airports);
  DeviceArray<float> out(n);
  search<<<(n + 127) / 128, 128>>>(dtravellers.data(), n, dairports.data(), count, out.data());
  Checks checks;
  checks.close("search", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
