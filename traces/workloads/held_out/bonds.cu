// Finance: the yield of each bond from its price, by Newton's method over its coupons.
#include "../common.cuh"

struct Bond {
  double price, coupon;
  int payments;
};

__host__ __device__ double yield_of(const Bond& bond) {
  double rate = bond.coupon / bond.price;
  for (int round = 0; round < 6; ++round) {
    const double factor = exp(-rate);
    double discount = 1, value = 0, slope = 0;
    for (int t = 1; t <= bond.payments; ++t) {
      const double cash = bond.coupon + (t == bond.payments ? 100 : 0);
      discount *= factor;
      value += cash * discount;
      slope -= t * cash * discount;
    }
    const double change = (value - bond.price) / slope;
    rate -= change;
    if (fabs(change) < 1e-7) break;
  }
  return rate;
}

__global__ void solve(const Bond* bonds, int n, double* yields) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) yields[i] = yield_of(bonds[i]);
}

int main() {
  const int n = 90000;
  Random random(1);
  std::vector<Bond> bonds(n);
  std::vector<double> want;
  for (Bond& bond : bonds) {
    bond = {random.uniform(85, 110), random.uniform(1, 5), 4 + int(random.below(27))};
    want.push_back(yield_of(bond));
  }
  DeviceArray<Bond> dbonds(bonds);
  DeviceArray<double> yields(n);
  solve<<<(n + 255) / 256, 256>>>(dbonds.data(), n, yields.data());
  Checks checks;
  checks.close("solve", yields.to_host(), want, 1e-7);
  return checks.exit_code();
}
