cmake_minimum_required(VERSION 3.21)
project(simulation C)

find_package(clsched 0.1 REQUIRED)
add_executable(simulation simulation.c)
target_link_libraries(simulation PRIVATE clsched::clsched)
