# CMAKE_BUILD_TYPE=Dev, for a quick edit loop: only the code that simulations spend their time in
# is optimised. Include it once the targets exist.
if(CMAKE_BUILD_TYPE STREQUAL "Dev")
  foreach(name harness model planner reconciler world)
    target_compile_options(autoscaler_${name} PRIVATE -O2)
  endforeach()
endif()
