if(NOT AOTRITON_NOIMAGE_MODE)
  if(EXISTS "${CMAKE_SOURCE_DIR}/third_party/aiter.txt")
    file(STRINGS "${CMAKE_SOURCE_DIR}/third_party/aiter.txt" wanted)
    execute_process(COMMAND git describe --tags --exact-match HEAD
      WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/aiter" OUTPUT_VARIABLE tag OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT tag STREQUAL wanted)
      message(FATAL_ERROR "this is where aiter is cloned")
    endif()
  endif()
  foreach(target IN LISTS AOTRITON_TARGET_ARCH)
    add_custom_command(OUTPUT ${target}.hsaco DEPENDS aotriton_venv_triton
      COMMAND "${VENV_DIR}/bin/python" "${CMAKE_SOURCE_DIR}/v3python/compile.py" ${target}.hsaco ${AOTRITON_GPU_BUILD_TIMEOUT})
    add_custom_target(kernel_${target} ALL DEPENDS ${target}.hsaco)
  endforeach()
endif()

add_library(aotriton_v2 SHARED shim.cc)
target_link_libraries(aotriton_v2 PUBLIC hip::host)
target_link_options(aotriton_v2 PRIVATE -T "${CMAKE_CURRENT_SOURCE_DIR}/set_aotriton_version.ld")
