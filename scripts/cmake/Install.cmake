# What a user of the command needs. The install component is `runtime`.
include(GNUInstallDirs)

install(TARGETS autoscaler COMPONENT runtime)
install(FILES scripts/packaging/autoscaler@.service DESTINATION lib/systemd/system COMPONENT runtime)

# Installs a file or folder of the checkout as `destination`. The manual may link to it.
function(autoscaler_install_linked source destination)
  if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/${source})
    install(DIRECTORY ${source}/ DESTINATION ${destination} COMPONENT runtime)
  else()
    cmake_path(GET destination PARENT_PATH folder)
    install(FILES ${source} DESTINATION ${folder} COMPONENT runtime)
  endif()
  set(linked_sources ${linked_sources} ${source} PARENT_SCOPE)
  set(linked_destinations ${linked_destinations} ${destination} PARENT_SCOPE)
endfunction()

set(data_dir ${CMAKE_INSTALL_DATADIR}/autoscaler)
autoscaler_install_linked(docs ${CMAKE_INSTALL_DOCDIR})
autoscaler_install_linked(README.md ${CMAKE_INSTALL_DOCDIR}/README.md)
autoscaler_install_linked(CHANGELOG.md ${CMAKE_INSTALL_DOCDIR}/CHANGELOG.md)
autoscaler_install_linked(configs ${data_dir}/configs)
autoscaler_install_linked(proto/plugin.proto ${data_dir}/plugin.proto)
autoscaler_install_linked(scripts/packaging/kuberay/ray-cluster.yaml ${data_dir}/kuberay/ray-cluster.yaml)
install(CODE "include([[${CMAKE_CURRENT_LIST_DIR}/InstalledLinks.cmake]])
              relink_manual([[${PROJECT_SOURCE_DIR}]] [[${linked_sources}]] [[${linked_destinations}]])"
        COMPONENT runtime)

set(completion ${PROJECT_BINARY_DIR}/completion.bash)
install(CODE "execute_process(COMMAND [[$<TARGET_FILE:autoscaler>]] completion bash
                              OUTPUT_FILE [[${completion}]] COMMAND_ERROR_IS_FATAL ANY)"
        COMPONENT runtime)
install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME autoscaler COMPONENT runtime)
