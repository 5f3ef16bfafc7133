warpsim_tests(install_tests warpsim_program_support)
target_compile_definitions(install_tests PRIVATE CXX_COMPILER="${CMAKE_CXX_COMPILER}" CXX_FLAGS="${CMAKE_CXX_FLAGS}")
