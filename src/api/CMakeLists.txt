# All implementations are in libanywarp.so, so that there is one copy of the state and no exception
# crosses between shared objects. Each replaced library is a table of jumps into it.

file(GLOB_RECURSE driver_sources CONFIGURE_DEPENDS driver/*.cpp)
file(GLOB nvml_sources CONFIGURE_DEPENDS nvml/*.cpp)
file(GLOB cudart_sources CONFIGURE_DEPENDS cudart/*.cpp)
file(GLOB generator_sources CONFIGURE_DEPENDS generator/*.py)

# anywarp_generate(TARGET COMMAND script options... WRITES files... [READS targets...]
#                  [DEPENDS files...]) runs a script of generator/, which writes under ${generated}.
# It learns what we implement from the symbols of the object libraries that it READS.
function(anywarp_generate target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;WRITES;READS;DEPENDS")
  list(POP_FRONT arg_COMMAND script)
  list(TRANSFORM arg_WRITES PREPEND "${generated}/")
  list(TRANSFORM arg_READS REPLACE ".+" "$<FILTER:$<TARGET_OBJECTS:\\0>,EXCLUDE,[.]pch$>"
       OUTPUT_VARIABLE objects)
  set_source_files_properties(${arg_WRITES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  add_custom_command(
    OUTPUT "${generated}/${target}.stamp"
    BYPRODUCTS ${arg_WRITES}
    COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/src/api/generator/${script}"
            --compiler "${CMAKE_C_COMPILER}" --nm "${CMAKE_NM}" --output "${generated}"
            ${arg_COMMAND} --objects ${objects}
    COMMAND "${CMAKE_COMMAND}" -E touch "${generated}/${target}.stamp"
    DEPENDS ${generator_sources} ${arg_DEPENDS} ${arg_READS} ${objects}
    COMMENT "Generating ${target}"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${target} DEPENDS "${generated}/${target}.stamp")
endfunction()

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(generate generate.py --cuda11 ${ANYWARP_CUDA11_INCLUDE}
  --cuda12 "${ANYWARP_CUDA12_INCLUDE}" --cuda13 "${ANYWARP_CUDA13_INCLUDE}")
set(guest_link_options ${ANYWARP_SELF_CONTAINED} LINKER:-z,defs,-z,nodelete)

anywarp_generate(anywarp_api_headers COMMAND ${generate}
  WRITES cuda/driver_api.h cuda/driver_errors.inc cuda/procedures.inc nvidia_ml/nvml_api.h
         cudart11/cudart_api.h cudart11/cudart_errors.inc
         cudart12/cudart_api.h cudart12/cudart_errors.inc
         cudart13/cudart_api.h cudart13/cudart_errors.inc
  DEPENDS driver/prototypes.h cudart/prototypes.h nvml/prototypes.h)

add_library(anywarp_api OBJECT
  call.cpp error_codes.cpp library_services.cpp messages.cpp objects.cpp
  ${driver_sources} ${nvml_sources})
add_dependencies(anywarp_api anywarp_api_headers)
anywarp_expose_headers(anywarp_api PUBLIC)
target_include_directories(anywarp_api SYSTEM PUBLIC
  "${generated}/cuda" "${generated}/nvidia_ml" "${ANYWARP_CUDA13_INCLUDE}")
target_link_libraries(anywarp_api PUBLIC anywarp_runtime)
anywarp_reuse_precompiled(anywarp_api anywarp_support)

anywarp_generate(anywarp_api_entries COMMAND ${generate}
  READS anywarp_api anywarp_cudart11_api anywarp_cudart12_api anywarp_cudart13_api
  WRITES cuda/entries.cpp cuda/jumps.c nvidia_ml/entries.cpp nvidia_ml/jumps.c
         cudart11/entries.cpp cudart11/jumps.c
         cudart12/entries.cpp cudart12/jumps.c cudart13/entries.cpp cudart13/jumps.c coverage.md
  DEPENDS driver/prototypes.h cudart/prototypes.h nvml/prototypes.h)

add_library(anywarp_core SHARED "${generated}/cuda/entries.cpp" "${generated}/nvidia_ml/entries.cpp")
add_dependencies(anywarp_core anywarp_api_entries)
target_link_libraries(anywarp_core PRIVATE anywarp_api)
target_link_options(anywarp_core PRIVATE ${guest_link_options}
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/core.map")
set_target_properties(anywarp_core PROPERTIES
  OUTPUT_NAME anywarp LIBRARY_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}")

# anywarp_replaced_library(KEY NAME VERSION INCLUDE) builds libNAME.so.VERSION as anywarp_KEY.
# Whoever links that gets NVIDIA's headers from INCLUDE.
function(anywarp_replaced_library key name version include)
  add_library(anywarp_${key} SHARED "${generated}/${key}/jumps.c")
  anywarp_expose_headers(anywarp_${key} PRIVATE api)
  target_include_directories(anywarp_${key} SYSTEM INTERFACE "${include}")
  target_link_libraries(anywarp_${key} PRIVATE anywarp_core)
  set_target_properties(anywarp_${key} PROPERTIES
    OUTPUT_NAME ${name} SUFFIX .so.${version} LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}"
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
endfunction()

function(anywarp_unversioned_name key name)
  add_custom_command(TARGET anywarp_${key} POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E create_symlink
            "$<TARGET_FILE_NAME:anywarp_${key}>" "${ANYWARP_LIB_DIR}/lib${name}.so"
    VERBATIM)
endfunction()

# As with NVIDIA's, the symbols of a toolkit library carry its soname as their version.
function(anywarp_version_symbols key exports)
  target_link_options(anywarp_${key} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${key}.map")
  file(GENERATE OUTPUT ${key}.map
       CONTENT "$<TARGET_FILE_NAME:anywarp_${key}> { global: ${exports} local: *; };\n")
endfunction()

anywarp_replaced_library(cuda cuda 1 "${ANYWARP_CUDA13_INCLUDE}")
anywarp_unversioned_name(cuda cuda)
anywarp_replaced_library(nvidia_ml nvidia-ml 1 "${ANYWARP_CUDA12_INCLUDE}")
anywarp_unversioned_name(nvidia_ml nvidia-ml)

foreach(version 11 12 13)
  set(key cudart${version})
  add_library(anywarp_${key}_api OBJECT ${cudart_sources})
  add_dependencies(anywarp_${key}_api anywarp_api_headers)
  anywarp_expose_headers(anywarp_${key}_api PUBLIC)
  target_include_directories(anywarp_${key}_api SYSTEM PUBLIC
    "${generated}/${key}" "${generated}/cuda" "${ANYWARP_CUDA${version}_INCLUDE}")
  target_link_libraries(anywarp_${key}_api PRIVATE anywarp_runtime)
  anywarp_reuse_precompiled(anywarp_${key}_api anywarp_support)
  # The inline namespace that keeps the builds of each function apart.
  target_compile_definitions(anywarp_${key}_api PRIVATE ANYWARP_CUDART=${key})

  add_library(anywarp_${key}_entries OBJECT "${generated}/${key}/entries.cpp")
  add_dependencies(anywarp_${key}_entries anywarp_api_entries)
  target_link_libraries(anywarp_${key}_entries PRIVATE anywarp_${key}_api)
  target_link_libraries(anywarp_core PRIVATE anywarp_${key}_api anywarp_${key}_entries)

  string(REPLACE 11 11.0 file_version ${version})
  anywarp_replaced_library(${key} cudart ${file_version} "${ANYWARP_CUDA${version}_INCLUDE}")
  anywarp_version_symbols(${key} "cuda*; __cuda*;")
endforeach()
anywarp_unversioned_name(cudart13 cudart)

add_custom_target(anywarp_libraries)
add_dependencies(anywarp_libraries
  anywarp_cuda anywarp_cudart11 anywarp_cudart12 anywarp_cudart13 anywarp_nvidia_ml)

# These two hold no state of ours, and stand apart from the core.
foreach(library nvrtc:11.2:12:13 nvJitLink:12:13)
  string(REPLACE ":" ";" versions ${library})
  list(POP_FRONT versions name)
  string(TOLOWER ${name} stem)
  foreach(version IN LISTS versions)
    set(key ${stem}${version})
    add_library(anywarp_${key} SHARED forwarding/${stem}.cpp forwarding/original.cpp)
    anywarp_expose_headers(anywarp_${key} PRIVATE)
    target_include_directories(anywarp_${key} SYSTEM PUBLIC "${ANYWARP_CUDA13_INCLUDE}")
    target_compile_definitions(anywarp_${key} PRIVATE
      ANYWARP_MAJOR=${version} ANYWARP_SONAME="lib${name}.so.${version}")
    target_link_libraries(anywarp_${key} PRIVATE anywarp_image anywarp_protocol ${CMAKE_DL_LIBS})
    anywarp_reuse_precompiled(anywarp_${key} anywarp_support)
    target_link_options(anywarp_${key} PRIVATE ${guest_link_options})
    set_target_properties(anywarp_${key} PROPERTIES
      OUTPUT_NAME ${name} SUFFIX .so.${version} LIBRARY_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}")
    anywarp_version_symbols(${key} "nv*; __nv*; anywarp_library_request;")
    add_dependencies(anywarp_libraries anywarp_${key})
  endforeach()
endforeach()

# Laid out as a toolkit is, for frameworks that take its folder.
add_executable(anywarp_ptxas ptxas/main.cpp)
target_link_libraries(anywarp_ptxas PRIVATE anywarp_image)
anywarp_reuse_precompiled(anywarp_ptxas anywarp_support)
target_link_options(anywarp_ptxas PRIVATE ${ANYWARP_SELF_CONTAINED})
set_target_properties(anywarp_ptxas PROPERTIES
  OUTPUT_NAME ptxas RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}/toolkit/bin")

add_subdirectory(cupti)
add_subdirectory(smi)

add_custom_target(update_coverage
  COMMAND "${CMAKE_COMMAND}" -E copy "${generated}/coverage.md" "${PROJECT_SOURCE_DIR}/docs"
  DEPENDS anywarp_api_entries
  VERBATIM)

if(ANYWARP_HAS_MATH)
  add_subdirectory(math EXCLUDE_FROM_ALL)
endif()
if(ANYWARP_HAS_COLLECTIVES)
  add_subdirectory(nccl EXCLUDE_FROM_ALL)
endif()
