# What `cmake --install` puts in place.

# The .pc files find the prefix from where they lie, so `cmake --install --prefix` works.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

function(clsched_install_library target pc_description pc_requires)
  set(pc_name ${target})
  configure_file(cmake/library.pc.in ${target}.pc @ONLY)
  install(TARGETS ${target})
  install(FILES ${PROJECT_BINARY_DIR}/${target}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

clsched_install_library(clsched "${PROJECT_DESCRIPTION}" "")
install(DIRECTORY include/clsched TYPE INCLUDE)
if(CLSCHED_OPS)
  clsched_install_library(clsched-ops "Image files, ops and graph files for clsched" clsched)
  install(TARGETS clsched-run)
endif()
