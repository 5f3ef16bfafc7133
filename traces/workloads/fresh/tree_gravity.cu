// Cosmology: each body walks a Barnes-Hut octree without a stack, and opens only the cells that are near it.
#include "../common.cuh"

// Cells are in depth-first order. A cell is opened within the squared distance reach; next is the cell after its
// subtree.
struct Link {
  float reach;
  int next;
};

__host__ __device__ float3 pull(const float4* cells, const Link* links, int count, float4 body) {
  float3 sum{};
  for (int i = 0; i < count;) {
    const float4 cell = cells[i];
    const Link link = links[i];
    const float dx = cell.x - body.x, dy = cell.y - body.y, dz = cell.z - body.z;
    const float squared =
        fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, 1e-4f)));  // fused on both sides, so that they open alike
    if (squared < link.reach) {
      ++i;
      continue;
    }
    const float inverse = rsqrtf(squared), strength = cell.w * inverse * inverse * inverse;
    sum.x += strength * dx, sum.y += strength * dy, sum.z += strength * dz;
    i = link.next;
  }
  return sum;
}

__global__ void accelerate(const float4* __restrict__ cells, const Link* __restrict__ links, int count,
                           const float4* __restrict__ bodies, int n, float* __restrict__ out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float3 sum = pull(cells, links, count, bodies[i]);
  out[i] = sum.x, out[n + i] = sum.y, out[2 * n + i] = sum.z;
}

// Also sorts the bodies into the order of the tree.
void build(float4* first, float4* last, float3 centre, float size, std::vector<float4>& cells,
           std::vector<Link>& links) {
  if (first == last) return;
  const int self = cells.size(), count = last - first;
  float4 cell{};
  for (const float4* b = first; b < last; ++b)
    cell.x += b->x / count, cell.y += b->y / count, cell.z += b->z / count, cell.w += b->w;
  cells.push_back(cell), links.push_back({count > 1 ? size * size * 1.2f : 0, 0});
  for (int o = 0; o < 8 && count > 1; ++o) {
    float4* end = std::stable_partition(
        first, last, [&](float4 b) { return (b.x > centre.x) + (b.y > centre.y) * 2 + (b.z > centre.z) * 4 == o; });
    const float step = size / 4;
    build(first, end,
          {centre.x + (o & 1 ? step : -step), centre.y + (o & 2 ? step : -step), centre.z + (o & 4 ? step : -step)},
          size / 2, cells, links);
    first = end;
  }
  links[self].next = cells.size();
}

int main() {
  const int n = 40000;
  Random random(1);
  const auto place = [&] { return (random.uniform(-1, 1) + random.uniform(-1, 1)) / 2; };
  std::vector<float4> bodies(n), cells;
  std::vector<Link> links;
  for (float4& body : bodies) body = {place(), place(), place(), 1.0f / n};
  build(bodies.data(), bodies.data() + n, {}, 2, cells, links);
  std::vector<float> want(3 * n);
  for (int i = 0; i < n; ++i) {
    const float3 sum = pull(cells.data(), links.data(), cells.size(), bodies[i]);
    want[i] = sum.x, want[n + i] = sum.y, want[2 * n + i] = sum.z;
  }
  DeviceArray<float4> dcells(cells), dbodies(bodies);
  DeviceArray<Link> dlinks(links);
  DeviceArray<float> out(3 * n);
  accelerate<<<(n + 127) / 128, 128>>>(dcells.data(), dlinks.data(), cells.size(), dbodies.data(), n, out.data());
  Checks checks;
  checks.close("accelerations", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
