add_custom_target(triton-test ALL COMMAND "${CMAKE_COMMAND}" -E false)
