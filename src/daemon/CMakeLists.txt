autoscaler_library(daemon autoscaler_gcs autoscaler_http autoscaler_loop autoscaler_node_setup autoscaler_status
                   autoscaler_store spdlog::spdlog)
target_link_libraries(autoscaler_daemon PRIVATE absl::synchronization PkgConfig::HTTPLIB PkgConfig::PROMETHEUS)
target_link_libraries(autoscaler_daemon PUBLIC autoscaler_ledger)
target_link_libraries(autoscaler_daemon PUBLIC autoscaler_history)
