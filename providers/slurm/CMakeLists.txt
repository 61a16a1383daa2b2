# The batch script travels inside the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS node.sh)
file(READ node.sh script)
file(CONFIGURE OUTPUT node_sh.inc CONTENT "R\"script(@script@)script\"\n" @ONLY)

autoscaler_library(slurm autoscaler_config autoscaler_support)
target_include_directories(autoscaler_slurm PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
