find_package(Python3 COMPONENTS Interpreter)
file(GLOB keys CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/labs/answers/*.md)
if(Python3_FOUND)
  foreach(key ${keys})
    cmake_path(GET key STEM lab)
    add_test(NAME Lab.${lab} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check.py
                                     --warpsim $<TARGET_FILE:warpsim> ${lab})
    # Lab 8 looks for the headers above the program, and the build folder may be anywhere.
    set_tests_properties(Lab.${lab} PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CPLUS_INCLUDE_PATH=${PROJECT_SOURCE_DIR}")
  endforeach()
  add_test(NAME Lab.checker COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_test.py)
endif()
