autoscaler_pytest(sandbox)

add_library(stepped_clock MODULE stepped_clock.cc)
