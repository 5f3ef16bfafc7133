find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  foreach(group EndlessFiles LongWarps Profiles Ptx TomlFiles Traces)
    add_test(NAME Limits.${group} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/limits_test.py
                                          $<TARGET_FILE:warpsim> ${group})
    set_tests_properties(Limits.${group} PROPERTIES ENVIRONMENT WARPSIM_NVDISASM=none)
  endforeach()
endif()
