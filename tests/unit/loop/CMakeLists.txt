autoscaler_gtest(loop unit autoscaler_loop)
