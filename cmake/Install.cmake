# What `cmake --install` puts in place. Each component is one Debian package.

include(CMakePackageConfigHelpers)

# Outside /usr, the .pc files find the prefix from where they lie, so `cmake --install --prefix` works, and
# programs get the path of the libraries.
if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
  set(pc_libdir ${CMAKE_INSTALL_FULL_LIBDIR})
  set(pc_includedir ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  set(pc_rpath "")
else()
  file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  set(pc_libdir "\${pcfiledir}/..")
  set(pc_includedir "\${pcfiledir}/${to_include}")
  set(pc_rpath "-Wl,-rpath,\${libdir} ")
endif()

function(clsched_install_library target component pc_description pc_requires)
  set(pc_name ${target})
  get_target_property(pc_needs ${target} clsched_needs)
  list(JOIN pc_needs " " pc_needs)
  configure_file(cmake/library.pc.in ${target}.pc @ONLY)
  install(TARGETS ${target} ${target}-static EXPORT clsched
          LIBRARY COMPONENT ${component} NAMELINK_COMPONENT dev
          ARCHIVE COMPONENT dev
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES ${PROJECT_BINARY_DIR}/${target}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT dev)
endfunction()

clsched_install_library(clsched core "${PROJECT_DESCRIPTION}" "")
install(DIRECTORY include/clsched TYPE INCLUDE COMPONENT dev)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/clsched)
install(EXPORT clsched FILE clschedTargets.cmake NAMESPACE clsched:: DESTINATION ${package_folder} COMPONENT dev)
write_basic_package_version_file(clschedConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/clschedConfig.cmake ${PROJECT_BINARY_DIR}/clschedConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT dev)

if(with_ops)
  clsched_install_library(clsched-ops ops "Image files, ops and graph files for clsched" clsched)
  install(TARGETS clsched-run COMPONENT command)
  set(manual ${PROJECT_SOURCE_DIR}/docs/clsched-run.1)
  add_custom_command(OUTPUT clsched-run.1.gz COMMAND gzip -9nc ${manual} > clsched-run.1.gz DEPENDS ${manual})
  add_custom_target(clsched_manual ALL DEPENDS clsched-run.1.gz)
  install(FILES ${PROJECT_BINARY_DIR}/clsched-run.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT command)
  set(manual_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/clsched)
  install(DIRECTORY docs examples DESTINATION ${manual_folder} COMPONENT command USE_SOURCE_PERMISSIONS
          PATTERN CMakeLists.txt EXCLUDE PATTERN *.1 EXCLUDE)
  install(FILES README.md CHANGELOG.md DESTINATION ${manual_folder} COMPONENT command)
endif()
