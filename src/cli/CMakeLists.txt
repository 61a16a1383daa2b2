autoscaler_library(cli autoscaler_conformance autoscaler_harness autoscaler_launcher
                   autoscaler_registry CLI11::CLI11)
target_compile_definitions(autoscaler_cli PRIVATE AUTOSCALER_VERSION="${PROJECT_VERSION}")

add_executable(autoscaler main.cc)
target_link_libraries(autoscaler PRIVATE autoscaler_cli)
set_target_properties(autoscaler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
autoscaler_configure_target(autoscaler)
