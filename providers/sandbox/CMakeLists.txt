autoscaler_library(sandbox autoscaler_config autoscaler_gcs autoscaler_sandbox_proto autoscaler_world
                   autoscaler_support)
