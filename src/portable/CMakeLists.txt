add_executable(entry_point entry_point.c)
# These replace the folder's options: sanitizers cannot be linked statically.
set_target_properties(entry_point PROPERTIES
  COMPILE_DEFINITIONS _GNU_SOURCE
  COMPILE_OPTIONS "-Wall;-Wextra;-Wshadow"
  LINK_OPTIONS "-static;-s")

autoscaler_library(portable autoscaler_http autoscaler_support)
add_dependencies(autoscaler_portable entry_point)
set_source_files_properties(embedded_entry_point.cc PROPERTIES
  COMPILE_DEFINITIONS AUTOSCALER_ENTRY_POINT_FILE="${CMAKE_CURRENT_BINARY_DIR}/entry_point"
  OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/entry_point)
