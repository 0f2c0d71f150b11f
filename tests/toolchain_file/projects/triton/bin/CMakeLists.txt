add_custom_target(triton-opt ALL COMMAND "${CMAKE_COMMAND}" -E false)
