add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Werror -ffp-contract=off)

# The build tree has the shape of an installation: bin/anywarp, and the rest under lib/anywarp.
set(ANYWARP_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(ANYWARP_LIB_DIR "${PROJECT_BINARY_DIR}/lib/anywarp")

# For a program that needs nothing of the machine but glibc.
set(ANYWARP_SELF_CONTAINED -static-libstdc++ -static-libgcc LINKER:--gc-sections,--as-needed)

# Lets TARGET, and whoever links it, include the current folder by its path under src/. Each layer
# has an include root of its own, so a file can include only the layers that its target links.
function(anywarp_expose_headers target scope)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}/src" "${CMAKE_CURRENT_SOURCE_DIR}")
  string(REGEX MATCH "^[^/]+" layer "${folder}")
  set(root "${PROJECT_BINARY_DIR}/layers/${layer}")
  file(MAKE_DIRECTORY "${root}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/src/${layer}" "${root}/${layer}" SYMBOLIC)
  target_include_directories(${target} ${scope} "${root}")
endfunction()

# anywarp_precompile(TARGET headers...) makes a precompiled header that other targets can reuse.
function(anywarp_precompile target)
  target_precompile_headers(${target} PRIVATE ${ARGN})
  # It holds absolute paths, so ccache must not hand it to another checkout.
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
endfunction()

# anywarp_layer(NAME SOURCES files... [USES targets...]) defines the static library anywarp_NAME.
function(anywarp_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(anywarp_${name} STATIC ${arg_SOURCES})
  anywarp_expose_headers(anywarp_${name} PUBLIC)
  target_link_libraries(anywarp_${name} PUBLIC ${arg_USES})
endfunction()
