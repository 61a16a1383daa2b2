autoscaler_library(registry autoscaler_aws autoscaler_kuberay autoscaler_local autoscaler_process
                   autoscaler_ray_bridge autoscaler_readonly autoscaler_sandbox autoscaler_slurm)
