clsched_layer(io
  SOURCES arrange.c choice.c chunks.c codec.c formats.c io.c npy.c output.c partial.c raw.c slices.c units.c
          matlab/matlab.c
          tiff/chain.c tiff/handle.c tiff/imagej.c tiff/open.c tiff/page.c tiff/read.c tiff/samples.c
          tiff/shaped.c tiff/strips.c tiff/write.c tiff/ome.c
          zarr/array.c zarr/node.c zarr/ome.c zarr/open.c zarr/read.c zarr/write.c
  USES clsched_array PkgConfig::CLSCHED_TIFF PkgConfig::CLSCHED_JANSSON m)

# clsched_optional(NAME module feature [source...]) builds a feature in if pkg-config finds its library and
# CLSCHED_WITH_NAME is not off, and defines HAVE_NAME as 1 or 0.
set(built_in "")
function(clsched_optional name module feature)
  option(CLSCHED_WITH_${name} "Support ${feature}, if its library is found" ON)
  if(CLSCHED_WITH_${name})
    clsched_find(${name} ${module})
  endif()
  if(CLSCHED_WITH_${name} AND CLSCHED_${name}_FOUND)
    target_sources(clsched_io PRIVATE ${ARGN})
    target_link_libraries(clsched_io PUBLIC PkgConfig::CLSCHED_${name})
    target_compile_definitions(clsched_io PRIVATE HAVE_${name}=1)
    set(built_in "${built_in}, ${feature}" PARENT_SCOPE)
  else()
    message(STATUS "Building without ${feature}, which needs ${module}")
    target_compile_definitions(clsched_io PRIVATE HAVE_${name}=0)
  endif()
endfunction()

clsched_optional(EXPAT expat OME-TIFF tiff/ome_xml.c)
clsched_optional(HDF5 hdf5>=1.10.7 "HDF5, Imaris, MATLAB 7.3" hdf5/dataset.c hdf5/imaris.c hdf5/library.c hdf5/open.c)
clsched_optional(MATIO "matio>=1.5.20;zlib" "MATLAB 5 to 7" matlab/elements.c matlab/version5.c)
clsched_optional(BLOSC blosc>=1.16 "blosc chunks")
clsched_optional(ZSTD libzstd "zstd chunks")
clsched_optional(DEFLATE libdeflate "gzip and zlib chunks")
set_source_files_properties(formats.c PROPERTIES COMPILE_DEFINITIONS "CLSCHED_OPTIONAL_FORMATS=\"${built_in}\"")

# At -O2, GCC leaves loops of unknown length scalar.
set_source_files_properties(codec.c raw.c tiff/samples.c PROPERTIES COMPILE_OPTIONS -O3)
