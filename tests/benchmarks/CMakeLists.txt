autoscaler_add_subdirectories(.)
autoscaler_pytest(benchmarks)
