clsched_test(array SOURCES test_array.c USES clsched_array clsched_runtime)
