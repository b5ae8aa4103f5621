if(CLSCHED_SANITIZE)
  set(sanitize -fsanitize=${CLSCHED_SANITIZE})
endif()
clsched_script_test(installed ${CMAKE_CURRENT_SOURCE_DIR}/check ${CMAKE_C_COMPILER} ${sanitize})
if(NOT CLSCHED_SANITIZE)
  clsched_script_test(installed-fetched ${CMAKE_CURRENT_SOURCE_DIR}/consume FetchContent)
endif()

# The script builds its own copy. This one is for the compiler's warnings and the linter.
add_library(installed_programs OBJECT larger_than_budget.c)
target_link_libraries(installed_programs PRIVATE clsched::clsched)
