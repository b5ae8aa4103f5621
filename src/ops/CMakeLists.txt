pkg_check_modules(PNG REQUIRED IMPORTED_TARGET GLOBAL libpng>=1.6.22)

clsched_layer(ops
  SOURCES op.c table.c tiles.c convert.c expression.c slices.c
          csv.c fill.c map.c map_kernel.c preview.c psf.c read.c stats.c write.c
  USES clsched_io PkgConfig::PNG)
clsched_embed(clsched_ops CL_MAP ${PROJECT_SOURCE_DIR}/cl/map.cl)

# At -O2, GCC leaves loops of unknown length scalar.
set_source_files_properties(convert.c fill.c stats.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
