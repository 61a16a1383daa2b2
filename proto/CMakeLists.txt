autoscaler_proto(ray_proto ray/autoscaler.proto ray/gcs.proto ray/jobs.proto ray/work.proto)
autoscaler_proto(sandbox_proto sandbox/sandbox.proto)
autoscaler_proto(plugin_proto plugin.proto)
