# What an outside project needs in order to build a plugin or to use the planner: the public
# headers, the static libraries behind them and the CMake package. The install component is `sdk`.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/autoscaler)
foreach(name model planner plugin plugin_proto support)
  set_target_properties(autoscaler_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(autoscaler_${name} INTERFACE cxx_std_20)
  install(TARGETS autoscaler_${name} EXPORT autoscaler
          ARCHIVE COMPONENT sdk
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endforeach()

install(DIRECTORY include/autoscaler TYPE INCLUDE COMPONENT sdk)
install(FILES proto/plugin.proto DESTINATION ${CMAKE_INSTALL_DATADIR}/autoscaler COMPONENT sdk)
install(EXPORT autoscaler NAMESPACE autoscaler:: FILE autoscaler-targets.cmake
        DESTINATION ${package_dir} COMPONENT sdk)

write_basic_package_version_file(autoscaler-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES scripts/cmake/autoscaler-config.cmake ${PROJECT_BINARY_DIR}/autoscaler-config-version.cmake
        DESTINATION ${package_dir} COMPONENT sdk)
