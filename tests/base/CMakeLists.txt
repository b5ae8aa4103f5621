clsched_test(base SOURCES test_base.c)
