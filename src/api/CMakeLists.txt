# All implementations are in libanywarp.so, so that there is one copy of the state and no exception
# crosses between shared objects. Each replaced library is a table of jumps into it.

file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.cpp)
file(GLOB cudart_sources CONFIGURE_DEPENDS cudart/*.cpp)
file(GLOB generator_sources CONFIGURE_DEPENDS generator/*.py)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(generated_files cuda/driver_api.h cuda/driver_errors.inc cuda/procedures.inc
    nvidia_ml/nvml_api.h coverage.md)
foreach(library cuda cudart12 cudart13 nvidia_ml)
  list(APPEND generated_files ${library}/entries.cpp ${library}/jumps.c)
endforeach()
foreach(library cudart12 cudart13)
  list(APPEND generated_files ${library}/cudart_api.h ${library}/cudart_errors.inc)
endforeach()
list(TRANSFORM generated_files PREPEND "${generated}/")
set_source_files_properties(${generated_files} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_custom_command(
  OUTPUT "${generated}/stamp"
  BYPRODUCTS ${generated_files}
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py"
          --compiler "${CMAKE_C_COMPILER}" --output "${generated}"
          --cuda12 "${ANYWARP_CUDA12_INCLUDE}" --cuda13 "${ANYWARP_CUDA13_INCLUDE}"
  COMMAND "${CMAKE_COMMAND}" -E touch "${generated}/stamp"
  DEPENDS ${generator_sources} ${driver_sources} ${cudart_sources}
          driver/prototypes.h cudart/prototypes.h cudart/forwards.txt
          nvml/nvml.cpp nvml/prototypes.h
  COMMENT "Generating the API's entry points"
  VERBATIM)
add_custom_target(anywarp_api_sources DEPENDS "${generated}/stamp")

set(guest_link_options ${ANYWARP_SELF_CONTAINED} LINKER:-z,defs,-z,nodelete)

add_library(anywarp_core SHARED
  call.cpp error_codes.cpp identity.cpp library_services.cpp objects.cpp ${driver_sources} nvml/nvml.cpp
  "${generated}/cuda/entries.cpp" "${generated}/nvidia_ml/entries.cpp")
add_dependencies(anywarp_core anywarp_api_sources)
anywarp_expose_headers(anywarp_core PRIVATE)
target_include_directories(anywarp_core SYSTEM PRIVATE
  "${generated}/cuda" "${generated}/nvidia_ml" "${ANYWARP_CUDA13_INCLUDE}")
target_link_libraries(anywarp_core PRIVATE anywarp_runtime)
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

foreach(version 12 13)
  set(key cudart${version})
  add_library(${key}_objects OBJECT ${cudart_sources} "${generated}/${key}/entries.cpp")
  add_dependencies(${key}_objects anywarp_api_sources)
  anywarp_expose_headers(${key}_objects PRIVATE)
  target_include_directories(${key}_objects SYSTEM PRIVATE
    "${generated}/${key}" "${generated}/cuda" "${ANYWARP_CUDA${version}_INCLUDE}")
  target_link_libraries(${key}_objects PRIVATE anywarp_runtime)
  # The inline namespace that keeps the two builds of each function apart.
  target_compile_definitions(${key}_objects PRIVATE ANYWARP_CUDART=${key})
  target_link_libraries(anywarp_core PRIVATE ${key}_objects)

  anywarp_replaced_library(${key} cudart ${version} "${ANYWARP_CUDA${version}_INCLUDE}")
  anywarp_version_symbols(${key} "cuda*; __cuda*;")
endforeach()
anywarp_unversioned_name(cudart13 cudart)

add_custom_target(anywarp_libraries)
add_dependencies(anywarp_libraries anywarp_cuda anywarp_cudart12 anywarp_cudart13 anywarp_nvidia_ml)

# These two hold no state of ours, and stand apart from the core.
foreach(name nvrtc nvJitLink)
  string(TOLOWER ${name} stem)
  foreach(version 12 13)
    set(key ${stem}${version})
    add_library(anywarp_${key} SHARED forwarding/${stem}.cpp forwarding/original.cpp)
    anywarp_expose_headers(anywarp_${key} PRIVATE)
    target_include_directories(anywarp_${key} SYSTEM PUBLIC "${ANYWARP_CUDA13_INCLUDE}")
    target_compile_definitions(anywarp_${key} PRIVATE
      ANYWARP_MAJOR=${version} ANYWARP_SONAME="lib${name}.so.${version}")
    target_link_libraries(anywarp_${key} PRIVATE anywarp_image anywarp_protocol ${CMAKE_DL_LIBS})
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
target_link_options(anywarp_ptxas PRIVATE ${ANYWARP_SELF_CONTAINED})
set_target_properties(anywarp_ptxas PROPERTIES
  OUTPUT_NAME ptxas RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}/toolkit/bin")

add_custom_target(update_coverage
  COMMAND "${CMAKE_COMMAND}" -E copy "${generated}/coverage.md" "${PROJECT_SOURCE_DIR}/docs"
  DEPENDS anywarp_api_sources
  VERBATIM)

if(ANYWARP_HAS_MATH)
  add_subdirectory(math EXCLUDE_FROM_ALL)
endif()
if(ANYWARP_HAS_COLLECTIVES)
  add_subdirectory(nccl EXCLUDE_FROM_ALL)
endif()
