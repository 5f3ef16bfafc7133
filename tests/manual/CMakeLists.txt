# The commands of these pages are run as they stand.
find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  foreach(page config launch-files limits results slurm sweeps)
    add_test(NAME Manual.${page} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_page.py
                                         $<TARGET_FILE:warpsim> ${PROJECT_SOURCE_DIR}/docs/${page}.md)
  endforeach()
endif()
