clsched_test(device SOURCES test_device.c USES clsched_device)
