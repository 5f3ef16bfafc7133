# Quick subsets of docs/validation.md, which fail when accuracy falls. The limits sit just above the present errors.
function(accuracy_test name reference limit)
  add_test(NAME Accuracy.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND warpsim validate ${ARGN} --against traces/workloads/${reference} --gpu h100 --cold --threads 1
                   --max-error ${limit} --db :memory:)
endfunction()

set(kernels tt_add tt_matmul tt_softmax)
list(TRANSFORM kernels REPLACE ".+" "traces/workloads/triton/\\0.toml")
accuracy_test(Triton triton/h100 7.7 ${kernels} --code ptx)

set(programs latency nbody mandelbrot convolution bitonic hopper_cluster grid_sync)
list(TRANSFORM programs REPLACE ".+" "traces/workloads/\\0.cu")
accuracy_test(Programs h100 6.3 ${programs} --code ptx)

# Each of these leans on one mechanism: reconvergence, room for loads, and merged stores.
set(programs raytrace audio skinning)
list(TRANSFORM programs REPLACE ".+" "traces/workloads/applications/\\0.cu")
accuracy_test(Applications applications/h100 9 ${programs} --code ptx)

# Machine code, where there is an nvdisasm.
find_program(WARPSIM_NVDISASM nvdisasm HINTS ENV CUDA_HOME PATH_SUFFIXES bin)
if(WARPSIM_NVCC AND WARPSIM_NVDISASM)
  set(programs boxes kepler skinning)
  list(TRANSFORM programs REPLACE ".+" "traces/workloads/applications/\\0.cu")
  accuracy_test(MachineCode applications/h100 3 ${programs} --code machine)
endif()

if(NOT WARPSIM_NVCC)
  set_tests_properties(Accuracy.Programs Accuracy.Applications PROPERTIES DISABLED ON)
endif()
