autoscaler_pytest(upgrade)
