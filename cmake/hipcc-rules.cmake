# hipcc compiles C++ sources as HIP, which clangd cannot tell from compile_commands.json. So this rule adds `-x hip`
# for clangd to read. rocwrap's hipcc drops the marker macro and that flag, and chooses the language as usual.
get_filename_component(_rocwrap_bin "${CMAKE_CURRENT_LIST_DIR}/../bin" ABSOLUTE)
if("${CMAKE_CXX_COMPILER}" STREQUAL "${_rocwrap_bin}/hipcc" AND NOT "$ENV{HIP_COMPILE_CXX_AS_HIP}" MATCHES "^0$")
  set(CMAKE_CXX_COMPILE_OBJECT
    "<CMAKE_CXX_COMPILER> -DROCWRAP_LANGUAGE_FOR_CLANGD -x hip <DEFINES> <INCLUDES> <FLAGS> -o <OBJECT> -c <SOURCE>")
endif()
