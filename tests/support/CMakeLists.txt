# Linking warpsim_program_support also builds the program that it runs.
add_library(warpsim_test_support STATIC machine_code.cpp rig.cpp scratch.cpp)
target_link_libraries(warpsim_test_support PUBLIC warpsim_library)

add_library(warpsim_program_support STATIC program.cpp)
target_link_libraries(warpsim_program_support PUBLIC warpsim_test_support)
add_dependencies(warpsim_program_support warpsim)
