# The Python package travels inside the program, so it is wherever the program is, in the same
# version. The protocol goes with it as a descriptor, which every version of protobuf can load.
file(GLOB python_files CONFIGURE_DEPENDS autoscaler_ray_bridge/*.py)
set(descriptor ${CMAKE_CURRENT_BINARY_DIR}/plugin.desc)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/bridge_files.cc)
add_custom_command(
  OUTPUT ${embedded} ${descriptor}
  COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR} --descriptor_set_out=${descriptor}
          ${PROJECT_SOURCE_DIR}/proto/plugin.proto
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} "-DFILES=${python_files};${descriptor}"
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${python_files} ${PROJECT_SOURCE_DIR}/proto/plugin.proto embed.cmake
  VERBATIM)

autoscaler_library(ray_bridge autoscaler_plugin_host)
target_sources(autoscaler_ray_bridge PRIVATE ${embedded})
