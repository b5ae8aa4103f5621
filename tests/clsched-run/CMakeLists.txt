# What the `host` op loads: the tests' own functions, and the example's.
add_library(test-plugin MODULE plugin.c)
add_library(energy MODULE ${PROJECT_SOURCE_DIR}/examples/energy.c)
foreach(plugin test-plugin energy)
  target_link_libraries(${plugin} PRIVATE clsched Threads::Threads)
  set_target_properties(${plugin} PROPERTIES PREFIX "")
endforeach()

foreach(suite refusals limits names runs kernel host exec fusion plans tiles resume formats examples)
  clsched_test(clsched-run-${suite} SOURCES test_${suite}.c command.c USES PkgConfig::CLSCHED_JANSSON)
  add_dependencies(test-clsched-run-${suite} clsched-run test-plugin energy)
endforeach()
target_link_libraries(test-clsched-run-limits PRIVATE PkgConfig::CLSCHED_TIFF)
target_link_libraries(test-clsched-run-formats PRIVATE io_fixtures)
clsched_script_test(clsched-run-kills ${CMAKE_CURRENT_SOURCE_DIR}/kills 5)
clsched_script_test(clsched-run-report ${CMAKE_CURRENT_SOURCE_DIR}/report.py)

# MPI leaks and has threads of its own, so under the sanitizers ranks are left to the suite graph-team.
if(NOT CLSCHED_SANITIZE)
  add_executable(run-without-mpi)
  target_link_libraries(run-without-mpi PRIVATE clsched-ops clsched_command clsched_ranks_alone)
  clsched_script_test(clsched-run-cluster ${CMAKE_CURRENT_SOURCE_DIR}/cluster $<TARGET_FILE:run-without-mpi>)
endif()
