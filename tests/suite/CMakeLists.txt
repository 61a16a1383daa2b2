autoscaler_pytest(suite)
