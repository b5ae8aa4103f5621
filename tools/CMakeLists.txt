add_subdirectory(clsched-run)

if(PROJECT_IS_TOP_LEVEL OR with_tests)
  add_executable(make-stacks make-stacks.c)
  target_link_libraries(make-stacks PRIVATE clsched_io)
endif()
if(with_tests)
  add_subdirectory(bench)
endif()
