# The commands of each page are run as they stand. Those of these pages are slow, or need a compiler that
# CI does not install, so only `ctest -C Long` runs them.
set(long_pages calibration compatibility library numerics published-data real-card validation whole-machine)

find_package(Python3 COMPONENTS Interpreter)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
list(FILTER pages EXCLUDE REGEX "/(installing|testing)\\.md$")  # tests/install/bare-debian and .ci/run follow these
foreach(page ${pages})
  cmake_path(GET page STEM name)
  file(STRINGS ${page} commands REGEX "^```(sh|console)$")
  if(Python3_FOUND AND commands)
    set(when "")
    if(name IN_LIST long_pages)
      set(when CONFIGURATIONS Long)
    endif()
    add_test(NAME Manual.${name} ${when}
             COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_page.py $<TARGET_FILE:warpsim> ${page})
    set_tests_properties(Manual.${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()
