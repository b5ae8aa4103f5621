clsched_layer(ops
  SOURCES op.c table.c tiles.c shares.c slices.c launch.c
          csv.c fill.c info.c map.c moments.c preview.c projection.c psf.c read.c stats.c widefield.c write.c
          deconvolve/convolve.c deconvolve/deconvolve.c deconvolve/tiling.c
          deconvolve/geometry.c deconvolve/halo.c deconvolve/psf.c deconvolve/resample.c deconvolve/solver.c
          deconvolve/with_fused_passes.c deconvolve/with_library.c
          fft/butterflies.c fft/clfft.c fft/design.c fft/fused.c fft/grid.c fft/lanes.c fft/op.c fft/plan.c
          fft/proof.c fft/source.c fft/vkfft.c
          stage/args.c stage/exec.c stage/host.c stage/kernel.c stage/process.c
  USES clsched_io clsched_device PkgConfig::CLSCHED_PNG ${CLSCHED_CLFFT} ${CMAKE_DL_LIBS})
target_include_directories(clsched_ops SYSTEM PRIVATE ${CLSCHED_VKFFT})
clsched_embed(clsched_ops CL_DECONVOLVE ${PROJECT_SOURCE_DIR}/cl/deconvolve.cl)
clsched_embed(clsched_ops CL_FFT ${PROJECT_SOURCE_DIR}/cl/fft.cl)
clsched_embed(clsched_ops CL_FFT_LANES ${PROJECT_SOURCE_DIR}/cl/fft_lanes.cl)
clsched_embed(clsched_ops CL_FFT_PROOF ${PROJECT_SOURCE_DIR}/cl/fft_proof.cl)
clsched_embed(clsched_ops CL_FUSED_COLUMNS ${PROJECT_SOURCE_DIR}/cl/fused_columns.cl)
clsched_embed(clsched_ops CL_FUSED_ROWS ${PROJECT_SOURCE_DIR}/cl/fused_rows.cl)
clsched_embed(clsched_ops CL_FUSED_STAGES ${PROJECT_SOURCE_DIR}/cl/fused_stages.cl)
clsched_embed(clsched_ops CL_GRID ${PROJECT_SOURCE_DIR}/cl/grid.cl)
clsched_embed(clsched_ops CL_RICHARDSON_LUCY ${PROJECT_SOURCE_DIR}/cl/richardson_lucy.cl)
clsched_embed(clsched_ops CL_STATS ${PROJECT_SOURCE_DIR}/cl/stats.cl)

# VkFFT's host code only prints kernels, and takes minutes to optimise.
set_source_files_properties(fft/vkfft.c PROPERTIES COMPILE_OPTIONS -O0)
