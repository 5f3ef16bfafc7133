find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME Formats.OldFilesOpen COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/formats_test.py $<TARGET_FILE:warpsim>)
endif()
