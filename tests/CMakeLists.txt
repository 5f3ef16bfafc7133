find_package(GTest REQUIRED)
include(GoogleTest)

# Tests spend their time in the library, so their own code is built for compile speed.
add_compile_options(-O0 -fopenmp-simd)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)  # or the headers would be precompiled for a library, and not for a program
warpsim_level(tests)
target_link_libraries(level_tests PRIVATE GTest::gmock)
target_precompile_headers(level_tests PRIVATE <gmock/gmock.h>)

# warpsim_tests(NAME [LIBRARIES...]): a test program of the sources in and below the current folder.
# Tests run in the source root, so they name examples and presets by relative path.
# They see no nvdisasm, and so run PTX on every machine, unless they ask for it with test::MachineCode.
function(warpsim_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  warpsim_unity(${name})
  warpsim_optimize(${name} tests)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE warpsim_library fmt::fmt GTest::gmock GTest::gtest_main warpsim_test_support ${ARGN})
  gtest_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120
                       PROPERTIES ENVIRONMENT WARPSIM_NVDISASM=none)
endfunction()

warpsim_add_folders(. traces models sim tools)
