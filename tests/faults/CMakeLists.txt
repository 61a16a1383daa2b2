file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(faults ${sources})
target_link_libraries(faults PRIVATE autoscaler_harness)
autoscaler_configure_target(faults)

add_test(NAME faults COMMAND faults 1 2500)
autoscaler_describe_test(faults faults)
