add_executable(aws_driver driver.cc)
target_link_libraries(aws_driver PRIVATE autoscaler_registry)
autoscaler_configure_target(aws_driver)

autoscaler_pytest(aws)
