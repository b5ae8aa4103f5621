cmake_minimum_required(VERSION 3.21)
project(simulation C)

include(FetchContent)
FetchContent_Declare(clsched GIT_REPOSITORY ${CLSCHED_URL} GIT_TAG main)
FetchContent_MakeAvailable(clsched)
add_executable(simulation simulation.c)
target_link_libraries(simulation PRIVATE clsched::clsched)
