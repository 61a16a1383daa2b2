autoscaler_gtest(slurm unit autoscaler_slurm)
