clsched_test(plan-random SOURCES test_random.c machine.c USES clsched_plan)
