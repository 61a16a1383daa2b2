cmake_minimum_required(VERSION 3.25)
project(autoscaler VERSION 0.2.0 LANGUAGES C CXX)

option(AUTOSCALER_TESTS "Build the tests and benchmarks" OFF)
set(AUTOSCALER_SANITIZE "" CACHE STRING "The value of -fsanitize=, such as thread")

include(scripts/cmake/Compiler.cmake)
include(scripts/cmake/Dependencies.cmake)
include(scripts/cmake/DevBuild.cmake)
include(scripts/cmake/Targets.cmake)

add_subdirectory(proto)
autoscaler_add_subdirectories(src)
autoscaler_add_subdirectories(providers)
include(scripts/cmake/Sdk.cmake)
include(scripts/cmake/Install.cmake)

if(AUTOSCALER_TESTS)
  enable_testing()
  include(scripts/cmake/Testing.cmake)
  autoscaler_add_subdirectories(tests)
endif()
