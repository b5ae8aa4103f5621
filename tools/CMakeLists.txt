add_subdirectory(clsched-run)

add_executable(make-stacks make-stacks.c)
target_link_libraries(make-stacks PRIVATE clsched_io)

if(CLSCHED_TESTS)
  add_subdirectory(bench)
endif()
