// The blocks take turns at one spin lock, and each adds to a total that only the lock protects.
__device__ int lock;

extern "C" __global__ void take_turns(volatile int* total, int* order) {
  if (threadIdx.x != 0) return;
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  const int turn = *total;
  order[turn] = blockIdx.x;
  *total = turn + 1;
  __threadfence();
  atomicExch(&lock, 0);
}
