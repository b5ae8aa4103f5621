clsched_layer(base SOURCES cache.c error.c file.c host.c suggest.c table.c text.c vec.c USES m)
