add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Werror -ffp-contract=off)

# The build tree has the shape of an installation: bin/anywarp, and the rest under lib/anywarp.
set(ANYWARP_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(ANYWARP_LIB_DIR "${PROJECT_BINARY_DIR}/lib/anywarp")

# For a program that needs nothing of the machine but glibc.
set(ANYWARP_SELF_CONTAINED -static-libstdc++ -static-libgcc LINKER:--gc-sections,--as-needed)

# A layer is a folder of src/ with a CMakeLists.txt, less the layers inside it. Each has an include
# root of its own, made of links, so a file can include only the layers that its target links.
set(ANYWARP_INCLUDE_ROOTS "${PROJECT_BINARY_DIR}/layers")
file(REMOVE_RECURSE "${ANYWARP_INCLUDE_ROOTS}")

# anywarp_expose_headers(TARGET SCOPE [FOLDER]) lets TARGET include a layer by its path under src/.
# The layer is the current folder, unless one is named.
function(anywarp_expose_headers target scope)
  set(folder "${ARGN}")
  if(NOT folder)
    file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}/src" "${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  set(source "${PROJECT_SOURCE_DIR}/src/${folder}")
  string(REPLACE "/" "_" name "${folder}")
  set(root "${ANYWARP_INCLUDE_ROOTS}/${name}")
  target_include_directories(${target} ${scope} "${root}")

  file(GLOB inner_layers "${source}/*/CMakeLists.txt")
  if(NOT inner_layers)
    cmake_path(GET folder PARENT_PATH parent)
    file(MAKE_DIRECTORY "${root}/${parent}")
    file(CREATE_LINK "${source}" "${root}/${folder}" SYMBOLIC)
    return()
  endif()
  file(MAKE_DIRECTORY "${root}/${folder}")
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE "${source}" "${source}/*")
  foreach(entry IN LISTS entries)
    if(NOT EXISTS "${source}/${entry}/CMakeLists.txt")
      file(CREATE_LINK "${source}/${entry}" "${root}/${folder}/${entry}" SYMBOLIC)
    endif()
  endforeach()
endfunction()

# anywarp_precompile(TARGET headers...) makes a precompiled header that other targets can reuse.
function(anywarp_precompile target)
  target_precompile_headers(${target} PRIVATE ${ARGN})
  # It holds absolute paths, so ccache must not hand it to another checkout.
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
endfunction()

# Reading these takes a compiler, and clang-tidy, longer than most of our files do.
set(ANYWARP_STANDARD_HEADERS
  <algorithm> <atomic> <chrono> <cmath> <condition_variable> <deque> <filesystem> <format>
  <functional> <map> <memory> <mutex> <ranges> <set> <thread> <unordered_map> <vector>)

# anywarp_reuse_precompiled(TARGET OWNER) needs the two to have the same options.
function(anywarp_reuse_precompiled target owner)
  target_precompile_headers(${target} REUSE_FROM ${owner})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
endfunction()

# anywarp_layer(NAME SOURCES files... [USES targets...] [HIDES targets...] [OWN_OPTIONS]) defines the
# static library anywarp_NAME. Whoever links it can include what it USES, but not what it HIDES.
# It takes the standard headers as anywarp_support precompiles them, unless it has OWN_OPTIONS.
function(anywarp_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OWN_OPTIONS" "" "SOURCES;USES;HIDES")
  add_library(anywarp_${name} STATIC ${arg_SOURCES})
  anywarp_expose_headers(anywarp_${name} PUBLIC)
  target_link_libraries(anywarp_${name} PUBLIC ${arg_USES} PRIVATE ${arg_HIDES})
  if(NOT arg_OWN_OPTIONS)
    anywarp_reuse_precompiled(anywarp_${name} anywarp_support)
  endif()
endfunction()

# Marks a layer as a back end, in the compiler or among the devices. See anywarp_check_back_ends().
function(anywarp_back_end target)
  set_property(GLOBAL APPEND PROPERTY ANYWARP_BACK_ENDS ${target})
endfunction()

# Stops the configuration if a back end links another, or the lowering of PTX, by any path.
function(anywarp_check_back_ends)
  get_property(back_ends GLOBAL PROPERTY ANYWARP_BACK_ENDS)
  foreach(back_end IN LISTS back_ends)
    set(seen ${back_end})
    set(pending ${back_end})
    while(pending)
      list(POP_FRONT pending user)
      get_target_property(own ${user} LINK_LIBRARIES)
      get_target_property(passed_on ${user} INTERFACE_LINK_LIBRARIES)
      foreach(used IN LISTS own passed_on)
        if(NOT TARGET "${used}" OR used IN_LIST seen)
          continue()
        endif()
        if(used IN_LIST back_ends OR used STREQUAL "anywarp_lower")
          message(FATAL_ERROR "The back end ${back_end} must not use ${used}, which ${user} links. "
                              "Move what they share to a layer below both.")
        endif()
        list(APPEND seen ${used})
        list(APPEND pending ${used})
      endforeach()
    endwhile()
  endforeach()
endfunction()
