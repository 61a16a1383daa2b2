add_executable(faulty_plugin faulty_plugin/main.cc)
target_link_libraries(faulty_plugin PRIVATE autoscaler_plugin)
autoscaler_configure_target(faulty_plugin)

autoscaler_gtest(plugin_host plugins autoscaler_plugin_host)
target_compile_definitions(plugin_host_test PRIVATE FAULTY_PLUGIN="$<TARGET_FILE:faulty_plugin>")
add_dependencies(plugin_host_test faulty_plugin)

autoscaler_pytest(plugins)
