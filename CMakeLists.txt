cmake_minimum_required(VERSION 3.20)
project(clsched VERSION 0.1.0 LANGUAGES C DESCRIPTION "Overlapped GPU and CPU work inside fixed memory, on OpenCL")

option(CLSCHED_OPS "Build libclsched-ops and clsched-run" ON)
option(CLSCHED_TESTS "Build the tests, examples and benchmarks" ON)
option(CLSCHED_WERROR "Treat warnings as errors" OFF)
set(CLSCHED_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Layers.cmake)

find_package(Threads REQUIRED)
find_package(OpenCL REQUIRED)

add_subdirectory(src)
if(CLSCHED_OPS)
  add_subdirectory(tools)
endif()
if(CLSCHED_TESTS AND CLSCHED_OPS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
include(cmake/Install.cmake)
