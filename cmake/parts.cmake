# Each folder is one target made of every source file in it, so a new policy or command needs no build edit.
add_library(warpsim_headers INTERFACE)
target_include_directories(warpsim_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_features(warpsim_headers INTERFACE cxx_std_20)

# warpsim_objects(NAME [LIBRARIES...]): an object library of the sources in and below the current folder.
function(warpsim_objects name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PUBLIC warpsim_headers fmt::fmt ${ARGN})
endfunction()

# warpsim_part(NAME [LIBRARIES...]): the same, as a part of libwarpsim.
function(warpsim_part name)
  warpsim_objects(${name} ${ARGN})
  target_sources(warpsim_library PRIVATE $<TARGET_OBJECTS:${name}>)
  target_link_libraries(warpsim_library PRIVATE fmt::fmt ${ARGN})
endfunction()

# warpsim_tool(NAME [LIBRARIES...]): the same, as a part of the warpsim program.
function(warpsim_tool name)
  warpsim_objects(${name} ${ARGN})
  target_link_libraries(warpsim PRIVATE ${name})
endfunction()

# Adds each folder directly below the given ones that has a CMakeLists.txt.
macro(warpsim_add_folders)
  foreach(layer ${ARGN})
    file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${layer}/*/CMakeLists.txt)
    foreach(list ${lists})
      cmake_path(GET list PARENT_PATH folder)
      add_subdirectory(${folder})
    endforeach()
  endforeach()
endmacro()

# The target `product`: everything that has been added so far, which leaves out the tests.
function(warpsim_product_target)
  add_custom_target(product DEPENDS warpsim)
  get_directory_property(folders SUBDIRECTORIES)
  foreach(folder ${folders})
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target ${targets})
      get_target_property(excluded ${target} EXCLUDE_FROM_ALL)
      if(NOT excluded)
        add_dependencies(product ${target})
      endif()
    endforeach()
  endforeach()
endfunction()
