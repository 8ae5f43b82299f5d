# All math libraries are implemented in libanywarp-math.so, which only their users load. Each
# replaced library is a table of jumps into it.

# A library's name, and the version of its soname in CUDA 12 and in CUDA 13.
set(libraries cublas:12:13 cublasLt:12:13 cufft:11:12 curand:10:10 cusolver:11:12 cusparse:12:12
    cudnn:9:9)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(jumps "")
set(cudnn_include "${ANYWARP_MATH_ROOT}/include")  # one release serves CUDA 12 and 13
set(math_include "${ANYWARP_MATH_ROOT}/targets/x86_64-linux/include" "${cudnn_include}")

add_library(anywarp_math_api OBJECT)
set_target_properties(anywarp_math_api PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
# The folders of each unity unit. Small ones share a unit, as its headers take most of the time.
foreach(unit math:cufft:curand cublas:cublaslt cusolver cusparse cudnn)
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
target_compile_options(anywarp_math_core PRIVATE -O0 -g0)
target_link_libraries(anywarp_math_core PRIVATE anywarp_math_api anywarp_core)
target_link_options(anywarp_math_core PRIVATE ${guest_link_options}
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../core.map")
set_target_properties(anywarp_math_core PROPERTIES
  OUTPUT_NAME anywarp-math LIBRARY_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")

add_custom_target(math)

foreach(library IN LISTS libraries)
  string(REPLACE ":" ";" versions ${library})
  list(POP_FRONT versions name)
  list(REMOVE_DUPLICATES versions)
  string(TOLOWER ${name} key)
  foreach(version IN LISTS versions)
    list(APPEND jumps ${key}${version}/jumps.c)
    anywarp_replaced_library(${key}${version} ${name} ${version}
      "${math_include};${ANYWARP_CUDA13_INCLUDE}")
    target_link_libraries(anywarp_${key}${version} PRIVATE anywarp_math_core)
    anywarp_version_symbols(${key}${version} "${name}*;")
    add_dependencies(math anywarp_${key}${version})
  endforeach()
  list(GET versions -1 newest)
  anywarp_unversioned_name(${key}${newest} ${name})
endforeach()

anywarp_generate(anywarp_math_entries
  COMMAND generate_math.py
          --cuda12 "${ANYWARP_MATH12_HEADERS_ROOT}/targets/x86_64-linux/include"
                   "${cudnn_include}" "${ANYWARP_CUDA12_INCLUDE}"
          --cuda13 ${math_include} "${ANYWARP_CUDA13_INCLUDE}"
  READS anywarp_math_api
  WRITES entries.cpp ${jumps} math-coverage.md)

add_custom_target(update_math_coverage
  COMMAND "${CMAKE_COMMAND}" -E copy "${generated}/math-coverage.md" "${PROJECT_SOURCE_DIR}/docs"
  DEPENDS anywarp_math_entries
  VERBATIM)
add_dependencies(update_coverage update_math_coverage)
