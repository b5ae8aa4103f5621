add_library(op_harness STATIC harness.c)
target_link_libraries(op_harness PUBLIC clsched_ops clsched_runtime io_fixtures)

clsched_test(ops-files SOURCES test_files.c USES op_harness)
clsched_test(ops-values SOURCES test_values.c USES op_harness)
clsched_test(ops-reports SOURCES test_reports.c USES op_harness)
clsched_test(ops-map SOURCES test_map.c USES op_harness)
