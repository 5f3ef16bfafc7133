# `cmake --install` and `cpack`. The installed tree can be moved, since its parts find each other by relative paths.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH program_to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(warpsim PROPERTIES INSTALL_RPATH "$ORIGIN/${program_to_library}")
install(TARGETS warpsim)
if(TARGET cudart)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/warpsim-cudart DESTINATION ${CMAKE_INSTALL_LIBDIR} USE_SOURCE_PERMISSIONS)
endif()

# The library, for find_package(warpsim) and target_link_libraries(... warpsim::warpsim).
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/warpsim)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/warpsim)
set_target_properties(warpsim_library PROPERTIES EXPORT_NAME warpsim)
set_target_properties(warpsim_headers PROPERTIES EXPORT_NAME headers)
install(TARGETS warpsim_library warpsim_headers EXPORT warpsim INCLUDES DESTINATION ${headers})
install(EXPORT warpsim NAMESPACE warpsim:: FILE warpsimConfig.cmake DESTINATION ${package})
write_basic_package_version_file(warpsimConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/warpsimConfigVersion.cmake DESTINATION ${package})
install(DIRECTORY models sim traces DESTINATION ${headers} FILES_MATCHING PATTERN "*.h"
        REGEX "/(traces/examples|traces/workloads|results/schema|results/queries)$" EXCLUDE)

# These keep the layout of the source tree, so the paths in the manual and in the sample sweeps hold there too.
set(data ${CMAKE_INSTALL_DATADIR}/warpsim)
install(DIRECTORY configs docs DESTINATION ${data} USE_SOURCE_PERMISSIONS PATTERN "*.db*" EXCLUDE)
install(DIRECTORY traces/examples traces/workloads DESTINATION ${data}/traces USE_SOURCE_PERMISSIONS PATTERN "*.db*" EXCLUDE)
install(DIRECTORY tools/probes DESTINATION ${data}/tools USE_SOURCE_PERMISSIONS)
install(FILES README.md DESTINATION ${data} OPTIONAL)

install(CODE "execute_process(COMMAND [[$<TARGET_FILE:warpsim>]] man OUTPUT_FILE [[${PROJECT_BINARY_DIR}/warpsim.1]]
                              COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/warpsim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES tools/cli/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME warpsim)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The warpsim developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Tells how many cycles a CUDA kernel takes on a GPU that is described in a file, and why.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "sqlite3, slurm-client")
include(CPack)
