# 4.5 brought error handlers for each handle.
pkg_check_modules(TIFF REQUIRED IMPORTED_TARGET GLOBAL libtiff-4>=4.5)

clsched_layer(io
  SOURCES formats.c io.c npy.c output.c raw.c
          tiff/description.c tiff/handle.c tiff/open.c tiff/read.c tiff/write.c
  USES clsched_array PkgConfig::TIFF m)
