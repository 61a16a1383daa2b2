autoscaler_library(cli
  autoscaler_aws
  autoscaler_node_setup
  autoscaler_portable
  autoscaler_config
  autoscaler_conformance
  autoscaler_daemon
  autoscaler_gcs
  autoscaler_http
  autoscaler_kuberay
  autoscaler_local
  autoscaler_planner
  autoscaler_process
  autoscaler_ray_bridge
  autoscaler_readonly
  autoscaler_sandbox
  autoscaler_harness
  autoscaler_status
  autoscaler_support
  CLI11::CLI11
)
target_compile_definitions(autoscaler_cli PRIVATE AUTOSCALER_VERSION="${PROJECT_VERSION}")

add_executable(autoscaler main.cc)
target_link_libraries(autoscaler PRIVATE autoscaler_cli)
set_target_properties(autoscaler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
autoscaler_configure_target(autoscaler)
