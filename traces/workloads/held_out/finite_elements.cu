// Structures: the stiffness of each triangle of a mesh, applied to a field and summed into its nodes.
#include "../common.cuh"

__host__ __device__ void element_loads(const double2* nodes, const double* field, int3 corners, double* loads) {
  const double2 a = nodes[corners.x], b = nodes[corners.y], c = nodes[corners.z];
  const double dx[] = {c.x - b.x, a.x - c.x, b.x - a.x}, dy[] = {b.y - c.y, c.y - a.y, a.y - b.y};
  const double u[] = {field[corners.x], field[corners.y], field[corners.z]};
  const double scale = 0.5 / fabs(dx[2] * dy[1] - dx[1] * dy[2]);
  for (int i = 0; i < 3; ++i) {
    loads[i] = 0;
    for (int j = 0; j < 3; ++j) loads[i] += scale * (dx[i] * dx[j] + dy[i] * dy[j]) * u[j];
  }
}

__global__ void assemble(const double2* nodes, const double* field, const int3* triangles, int n, double* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const int3 corners = triangles[i];
  double loads[3];
  element_loads(nodes, field, corners, loads);
  atomicAdd(&out[corners.x], loads[0]);
  atomicAdd(&out[corners.y], loads[1]);
  atomicAdd(&out[corners.z], loads[2]);
}

int main() {
  const int side = 500;
  const auto field = random_reals<double>(side * side, 1);
  Random random(2);
  std::vector<double2> nodes;
  std::vector<int3> triangles;
  for (int i = 0; i < side * side; ++i) {
    nodes.push_back({i % side + random.uniform(0, 0.3f), i / side + random.uniform(0, 0.3f)});
    if (i % side == 0 || i < side) continue;
    triangles.push_back({i, i - 1, i - side});
    triangles.push_back({i - 1, i - side - 1, i - side});
  }
  std::vector<double> want(nodes.size());
  for (const int3 corners : triangles) {
    double loads[3];
    element_loads(nodes.data(), field.data(), corners, loads);
    want[corners.x] += loads[0], want[corners.y] += loads[1], want[corners.z] += loads[2];
  }
  const int n = triangles.size();
  DeviceArray<double2> dnodes(nodes);
  DeviceArray<int3> dtriangles(triangles);
  DeviceArray<double> dfield(field), out(want.size());
  assemble<<<(n + 127) / 128, 128>>>(dnodes.data(), dfield.data(), dtriangles.data(), n, out.data());
  Checks checks;
  checks.close("assemble", out.to_host(), want, 1e-9);
  return checks.exit_code();
}
