add_subdirectory(replay)

if(TARGET tools_capture)
  add_executable(capture_mock mock/card.cpp mock/program.cpp)
  set_target_properties(capture_mock PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(capture_mock PRIVATE tools_capture)
endif()
