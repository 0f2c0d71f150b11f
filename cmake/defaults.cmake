# Sets default values as cache entries. An entry is updated with the generated toolchain until the user gives it
# another value.

function(_rocwrap_given_by_user name result)
  get_property(help CACHE ${name} PROPERTY HELPSTRING)
  # CMake gives this help text to an entry that comes from -D or from a preset.
  if(help MATCHES "specified on the command line")
    set(${result} TRUE PARENT_SCOPE)
  else()
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Removes each earlier default that the user has not changed, so that it can be set again.
function(_rocwrap_forget_defaults)
  foreach(name IN LISTS _ROCWRAP_DEFAULTS)
    _rocwrap_given_by_user(${name} given)
    if(NOT given AND "$CACHE{${name}}" STREQUAL "$CACHE{_ROCWRAP_DEFAULT_${name}}")
      unset(${name} CACHE)
    endif()
    unset(_ROCWRAP_DEFAULT_${name} CACHE)
  endforeach()
  unset(_ROCWRAP_DEFAULTS CACHE)
endfunction()

function(_rocwrap_default name value)
  if(NOT DEFINED ${name})
    set(${name} "${value}" CACHE STRING "Set by rocwrap's toolchain file")
    set(_ROCWRAP_DEFAULT_${name} "${value}" CACHE INTERNAL "")
    set(_ROCWRAP_DEFAULTS ${_ROCWRAP_DEFAULTS} ${name} CACHE INTERNAL "")
  endif()
endfunction()
