// Every thread of a warp adds 1 to a total, under one lock.
__device__ int lock;

extern "C" __global__ void spin_then_work(volatile int* total) {
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  *total = *total + 1;
  __threadfence();
  atomicExch(&lock, 0);
}

extern "C" __global__ void work_inside_loop(volatile int* total) {
  for (volatile bool done = false; !done;) {
    if (atomicCAS(&lock, 0, 1) == 0) {
      *total = *total + 1;
      __threadfence();
      atomicExch(&lock, 0);
      done = true;
    }
  }
}
