cmake_minimum_required(VERSION 3.14)
project(gemm_example CXX)

# For results elsewhere, pass -Dtunesmith_DIR=.../results/cmake.
find_package(tunesmith REQUIRED COMPONENTS runtime HINTS "${PROJECT_SOURCE_DIR}/../../results/cmake")

add_executable(gemm gemm.cpp)
target_link_libraries(gemm PRIVATE tunesmith::runtime)
