# Writes down every variable as the project sees it.
get_directory_property(names VARIABLES)
set(report "")
foreach(name IN LISTS names)
  string(APPEND report "${name}=${${name}}\n")
endforeach()
file(WRITE "${CMAKE_BINARY_DIR}/variables.txt" "${report}")
