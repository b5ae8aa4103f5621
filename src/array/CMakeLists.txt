clsched_layer(array SOURCES array.c dtype.c layout.c USES clsched_base)
