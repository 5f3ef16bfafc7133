// Sensors: a Kalman filter follows the position and speed of each target through its measurements.
#include "../common.cuh"

__host__ __device__ void follow(const float* readings, int targets, int steps, int target, float* track) {
  float position = 0, speed = 0, pp = 10, ps = 0, ss = 10;
  for (int step = 0; step < steps; ++step) {
    position += 0.1f * speed;
    pp += 0.2f * ps + 0.01f * ss + 0.001f, ps += 0.1f * ss, ss += 0.01f;
    const float reading = readings[step * targets + target];
    if (reading > -0.9f) {
      const float surprise = reading - position, position_gain = pp / (pp + 0.5f), speed_gain = ps / (pp + 0.5f);
      position += position_gain * surprise, speed += speed_gain * surprise;
      ss -= speed_gain * ps, ps -= position_gain * ps, pp -= position_gain * pp;
    }
    track[step * targets + target] = position;
  }
}

__global__ void filter(const float* readings, int targets, int steps, float* track) {
  const int target = blockIdx.x * blockDim.x + threadIdx.x;
  if (target < targets) follow(readings, targets, steps, target, track);
}

int main() {
  const int targets = 50000, steps = 40;
  const auto readings = random_reals(targets * steps, 1);
  std::vector<float> want(readings.size());
  for (int target = 0; target < targets; ++target) follow(readings.data(), targets, steps, target, want.data());
  DeviceArray<float> dreadings(readings), track(want.size());
  filter<<<(targets + 127) / 128, 128>>>(dreadings.data(), targets, steps, track.data());
  Checks checks;
  checks.close("filter", track.to_host(), want, 1e-4);
  return checks.exit_code();
}
