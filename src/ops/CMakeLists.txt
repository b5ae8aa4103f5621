clsched_layer(ops SOURCES op.c table.c USES clsched_io)
