# The linker sends our calls, and no library's, through the layer: for each line of it that starts WRAP.
add_library(fault_layer OBJECT layer.c opencl.c system.c)
target_include_directories(fault_layer PUBLIC ..)
target_link_libraries(fault_layer PUBLIC clsched_device)
foreach(file opencl.c system.c)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} lines REGEX "^WRAP")
  list(TRANSFORM lines REPLACE "^WRAP[A-Z_]*\\(([A-Za-z0-9_]+).*" "LINKER:--wrap=\\1")
  target_link_options(fault_layer INTERFACE ${lines})
endforeach()

# The command and the C jobs, linked from the static layers so that they are wrapped whole.
add_executable(faulty-run)
target_link_libraries(faulty-run PRIVATE clsched_command clsched_ranks_alone)
add_executable(faulty-jobs jobs.c)
foreach(program faulty-run faulty-jobs)
  target_link_libraries(${program} PRIVATE fault_layer clsched_graph clsched_array_api clsched_runtime PkgConfig::CLSCHED_JANSSON)
endforeach()

clsched_script_test(faults-sweep ${CMAKE_CURRENT_SOURCE_DIR}/sweep.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
clsched_test(faults-devices SOURCES test_devices.c USES fault_layer runtime_fixture)
clsched_test(faults-command SOURCES test_command.c ../clsched-run/command.c USES PkgConfig::CLSCHED_JANSSON)
add_dependencies(test-faults-command faulty-run)
clsched_test(faults-on-gpu SOURCES test_on_gpu.c ../support/gpu.c ../clsched-run/command.c
             USES clsched OpenCL::OpenCL PkgConfig::CLSCHED_JANSSON)
add_dependencies(test-faults-on-gpu clsched-run)
