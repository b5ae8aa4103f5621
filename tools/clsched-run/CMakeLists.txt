add_library(clsched_command OBJECT
  accounts.c arguments.c devices.c display.c document.c escape.c execute.c invocation.c main.c signals.c summary.c
  report/chart.c report/page.c report/pictures.c)
target_link_libraries(clsched_command PUBLIC clsched_io resolv)
clsched_embed(clsched_command REPORT_STYLE ${CMAKE_CURRENT_SOURCE_DIR}/report/page.css)

clsched_layer(ranks_alone SOURCES ranks/host.c ranks/ranks.c USES clsched_device)
set(ranks clsched_ranks_alone)

option(CLSCHED_WITH_MPI "Let clsched-run work as several ranks, if MPI is found" ON)
if(CLSCHED_WITH_MPI)
  find_package(MPI 3.0 QUIET COMPONENTS C)
endif()
if(CLSCHED_WITH_MPI AND MPI_C_FOUND)
  clsched_layer(ranks_by_mpi SOURCES ranks/host.c ranks/mpi.c ranks/ranks.c USES clsched_device MPI::MPI_C)
  target_compile_definitions(clsched_ranks_by_mpi PRIVATE HAVE_MPI)
  set(ranks clsched_ranks_by_mpi)
else()
  message(STATUS "Building clsched-run without MPI, which needs libopenmpi-dev or another MPI 3")
endif()

add_executable(clsched-run)
target_link_libraries(clsched-run PRIVATE clsched-ops clsched_command ${ranks})
