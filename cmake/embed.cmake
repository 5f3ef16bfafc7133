# warpsim_embed(TARGET FUNCTION PATTERN...): builds text files into the target, and defines
#   std::span<const EmbeddedFile> warpsim::FUNCTION()
# which lists them by name. See sim/config/embedded.h.
function(warpsim_embed target function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  list(LENGTH files count)
  set(entries "")
  foreach(file ${files})
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  file(WRITE ${source}.new
    "#include <array>\n\n#include \"sim/config/embedded.h\"\n\nnamespace warpsim {\n"
    "std::span<const EmbeddedFile> ${function}() {\n"
    "  static constexpr std::array<EmbeddedFile, ${count}> kFiles{{\n${entries}  }};\n  return kFiles;\n}\n}\n")
  file(COPY_FILE ${source}.new ${source} ONLY_IF_DIFFERENT)
  target_sources(${target} PRIVATE ${source})
endfunction()
