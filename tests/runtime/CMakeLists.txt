add_library(runtime_fixture STATIC fixture.c)
target_link_libraries(runtime_fixture PUBLIC clsched_runtime test_support)

foreach(suite tasks memory kernels loops programs reports)
  clsched_test(runtime-${suite} SOURCES test_${suite}.c USES runtime_fixture PkgConfig::CLSCHED_JANSSON)
endforeach()
clsched_test(runtime-routes SOURCES test_routes.c driver.c USES runtime_fixture ${CMAKE_DL_LIBS})
