autoscaler_gtest(ledger unit autoscaler_ledger)
