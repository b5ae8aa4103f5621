pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

add_library(test_support STATIC support/support.c)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC clsched_base PkgConfig::CHECK)

# Drivers' caches are kept between runs, because compiling on PoCL takes longer than the tests.
set(CLSCHED_TEST_CACHE ${PROJECT_BINARY_DIR}/cache CACHE PATH "Where tests keep compiled kernels")
set(test_environment
    CLSCHED_TEST_SOURCE=${PROJECT_SOURCE_DIR}
    CLSCHED_TEST_BUILD=${PROJECT_BINARY_DIR}
    CLSCHED_CACHE_DIR=${CLSCHED_TEST_CACHE}/clsched
    POCL_CACHE_DIR=${CLSCHED_TEST_CACHE}/pocl
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/lsan.supp:print_suppressions=0
    # clFFT deletes through a base class with no virtual destructor. ASan's guess at the size of a loaded
    # driver's thread-local block is now and then wrong, and then crashes the search for leaks.
    ASAN_OPTIONS=new_delete_type_mismatch=0:intercept_tls_get_addr=0
    TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/tsan.supp:halt_on_error=1)

# clsched_script_test(NAME command...)
function(clsched_script_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" SKIP_RETURN_CODE 77 TIMEOUT 1500)
endfunction()

# clsched_test(NAME SOURCES file... USES target...) makes the program test-NAME from one Check suite.
function(clsched_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(test-${name} ${ARG_SOURCES})
  target_link_libraries(test-${name} PRIVATE ${ARG_USES} test_support)
  clsched_script_test(${name} test-${name})
endfunction()

foreach(folder base device plan runtime array io ops graph clsched-run faults fuzz cl installed)
  add_subdirectory(${folder})
endforeach()
