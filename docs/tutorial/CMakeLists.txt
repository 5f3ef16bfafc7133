cmake_minimum_required(VERSION 3.25)
project(warpsim_tutorial LANGUAGES CXX)

find_package(warpsim 1.0 REQUIRED)

# A plug-in for `warpsim run --plugin`.
add_library(quantum MODULE quantum.cpp)
target_link_libraries(quantum PRIVATE warpsim::warpsim)

# A program of its own, with the same scheduler linked in.
add_executable(quantum_study quantum_study.cpp quantum.cpp)
target_link_libraries(quantum_study PRIVATE warpsim::warpsim)
