clsched_layer(array
  SOURCES array.c budgets.c cells.c convert.c crew.c dtype.c expression.c grid.c handle.c identity.c keep.c
          layout.c map.c map_kernel.c map_layout.c
          pieces.c reduce.c stencil.c work.c sweep/dealt.c sweep/load.c sweep/parts.c sweep/sources.c sweep/steps.c sweep/sweep.c
  USES clsched_device m)

# Both libraries hold what they use of the layer above, but only libclsched exports clsched/array.h.
clsched_layer(array_api SOURCES api/arrays.c api/collectives.c api/compute.c USES clsched_array)

foreach(kernel halo map reduce words)
  string(TOUPPER CL_${kernel} symbol)
  clsched_embed(clsched_array ${symbol} ${PROJECT_SOURCE_DIR}/cl/${kernel}.cl)
endforeach()
