foreach(suite check items run)
  clsched_test(graph-${suite} SOURCES test_${suite}.c harness.c USES clsched_graph clsched_array clsched_runtime)
endforeach()
target_sources(test-graph-run PRIVATE probe.c)

clsched_test(graph-calls SOURCES test_calls.c ../array/scene.c USES clsched-ops m)
clsched_test(graph-filters SOURCES test_filters.c seams.c ../array/scene.c USES clsched-ops m)
clsched_test(graph-seams-on-gpu SOURCES test_seams_on_gpu.c seams.c ../support/gpu.c ../array/scene.c USES clsched-ops m)
clsched_test(graph-team SOURCES test_team.c USES clsched-ops Threads::Threads)
