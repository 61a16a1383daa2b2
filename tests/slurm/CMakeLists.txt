autoscaler_pytest(slurm)
