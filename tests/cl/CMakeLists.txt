# Oclgrind replaces the OpenCL library as the program loads, which the sanitizers do not allow.
if(NOT CLSCHED_SANITIZE)
  add_library(one_at_a_time MODULE one_at_a_time.c)
  target_link_libraries(one_at_a_time PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  clsched_script_test(cl-oclgrind ${CMAKE_CURRENT_SOURCE_DIR}/oclgrind $<TARGET_FILE:one_at_a_time>)
endif()
