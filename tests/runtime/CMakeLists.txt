foreach(suite tasks memory kernels programs)
  clsched_test(runtime-${suite} SOURCES test_${suite}.c fixture.c USES clsched_runtime)
endforeach()
