pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

foreach(suite refusals runs)
  clsched_test(clsched-run-${suite} SOURCES test_${suite}.c command.c USES PkgConfig::JANSSON)
  add_dependencies(test-clsched-run-${suite} clsched-run)
endforeach()
