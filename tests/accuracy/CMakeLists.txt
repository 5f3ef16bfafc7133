# Quick subsets of docs/validation.md, which fail when accuracy falls. The limits sit just above the present errors.
function(accuracy_test name reference limit)
  add_test(NAME Accuracy.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND warpsim validate ${ARGN} --against traces/workloads/${reference} --gpu h100 --cold --threads 1
                   --max-error ${limit} --db ${CMAKE_CURRENT_BINARY_DIR}/${name}.db)
endfunction()

accuracy_test(Triton triton/h100 12 traces/workloads/triton/tt_add.toml traces/workloads/triton/tt_softmax.toml)

set(programs latency nbody mandelbrot convolution bitonic hopper_cluster)
list(TRANSFORM programs REPLACE ".+" "traces/workloads/\\0.cu")
accuracy_test(Programs h100 6 ${programs})
if(NOT WARPSIM_NVCC)
  set_tests_properties(Accuracy.Programs PROPERTIES DISABLED ON)
endif()
