# All math libraries are implemented in libanywarp-math.so, which only their users load. Each
# replaced library is a table of jumps into it.

# A library's name, and the versions of its soname in CUDA 11 to 13.
set(libraries cublas:11:12:13 cublasLt:11:12:13 cufft:10:11:12 cufftw:10:11:12 curand:10
    cusolver:11:12 cusparse:11:12 cudnn:8:9)
# A program may link cuDNN by its parts. Each is named with the one that NVIDIA's loads with it.
# Those from engines_precompiled on have no public function, but programs open them.
set(cudnn_parts graph ops:graph cnn:ops adv:ops engines_precompiled:graph
    engines_runtime_compiled:graph engines_tensor_ir:graph ext:graph heuristic:graph)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(jumps "")
set(cudnn_include "${ANYWARP_MATH_ROOT}/include")  # one release serves CUDA 12 and 13
set(math_include "${ANYWARP_MATH_ROOT}/targets/x86_64-linux/include" "${cudnn_include}")

add_library(anywarp_math_api OBJECT)
set_target_properties(anywarp_math_api PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
# The folders of each unity unit. Small ones share a unit, as its headers take most of the time.
foreach(unit math:cufft:cufftw:curand cublas:cublaslt cusolver cusparse cudnn)
  string(REPLACE ":" ";" folders ${unit})
  list(GET folders 0 group)
  list(TRANSFORM folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/api/\\0/*.cpp" OUTPUT_VARIABLE globs)
  file(GLOB sources CONFIGURE_DEPENDS ${globs})
  target_sources(anywarp_math_api PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endforeach()
anywarp_expose_headers(anywarp_math_api PUBLIC)
anywarp_expose_headers(anywarp_math_api PUBLIC api)
target_include_directories(anywarp_math_api SYSTEM PUBLIC
  ${math_include} "${ANYWARP_CUDA13_INCLUDE}")
# These files check arguments, which takes no time beside the work itself.
target_compile_options(anywarp_math_api PRIVATE -O1 -Wno-deprecated-declarations)
# A program may pass any number for an enumeration, and gets a status for it.
target_compile_options(anywarp_math_api PRIVATE -fno-sanitize=enum)
target_link_libraries(anywarp_math_api PUBLIC anywarp_math)
anywarp_precompile(anywarp_math_api ${ANYWARP_STANDARD_HEADERS} <complex>)

add_library(anywarp_math_core SHARED "${generated}/entries.cpp")
add_dependencies(anywarp_math_core anywarp_math_entries)
target_compile_options(anywarp_math_core PRIVATE -O0 -g0 -Wno-deprecated-declarations)
target_link_libraries(anywarp_math_core PRIVATE anywarp_math_api anywarp_core)
target_link_options(anywarp_math_core PRIVATE ${guest_link_options}
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../core.map")
set_target_properties(anywarp_math_core PROPERTIES
  OUTPUT_NAME anywarp-math LIBRARY_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")

add_custom_target(math)

# anywarp_math_library(NAME VERSIONS...) builds libNAME.so.VERSION for each.
function(anywarp_math_library name)
  string(TOLOWER ${name} key)
  foreach(version IN LISTS ARGN)
    list(APPEND jumps ${key}${version}/jumps.c)
    anywarp_replaced_library(${key}${version} ${name} ${version}
      "${math_include};${ANYWARP_CUDA13_INCLUDE}")
    target_link_libraries(anywarp_${key}${version} PRIVATE anywarp_math_core)
    anywarp_version_symbols(${key}${version} "cu*; fftw*;")
    add_dependencies(math anywarp_${key}${version})
  endforeach()
  list(GET ARGN -1 newest)
  anywarp_unversioned_name(${key}${newest} ${name})
  set(jumps ${jumps} PARENT_SCOPE)
endfunction()

foreach(library IN LISTS libraries)
  string(REPLACE ":" ";" name_and_versions ${library})
  anywarp_math_library(${name_and_versions})
endforeach()

foreach(entry IN LISTS cudnn_parts)
  string(REPLACE ":" ";" needed ${entry})
  list(POP_FRONT needed part)
  anywarp_math_library(cudnn_${part} 9)
  if(needed)
    target_link_libraries(anywarp_cudnn_${part}9 PRIVATE anywarp_cudnn_${needed}9)
    target_link_options(anywarp_cudnn_${part}9 PRIVATE LINKER:--no-as-needed)
  endif()
endforeach()

list(TRANSFORM cudnn_parts REPLACE ":.*" "" OUTPUT_VARIABLE cudnn_part_names)
anywarp_generate(anywarp_math_entries
  COMMAND generate_math.py
          --cuda12 "${ANYWARP_MATH12_HEADERS_ROOT}/targets/x86_64-linux/include"
                   "${cudnn_include}" "${ANYWARP_CUDA12_INCLUDE}"
          --cuda13 ${math_include} "${ANYWARP_CUDA13_INCLUDE}"
          --cuda11 "${CMAKE_CURRENT_SOURCE_DIR}/cuda11.toml" --cudnn-parts ${cudnn_part_names}
  READS anywarp_math_api
  DEPENDS cuda11.toml
  WRITES entries.cpp ${jumps} math-coverage.md)

add_custom_target(update_math_coverage
  COMMAND "${CMAKE_COMMAND}" -E copy "${generated}/math-coverage.md" "${PROJECT_SOURCE_DIR}/docs"
  DEPENDS anywarp_math_entries
  VERBATIM)
add_dependencies(update_coverage update_math_coverage)
