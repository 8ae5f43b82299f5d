set(sources call.cpp communicators.cpp group.cpp operations.cpp)
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(generated_files "${generated}/nccl_api.h" "${generated}/entries.cpp" "${generated}/jumps.c")

add_custom_command(
  OUTPUT "${generated}/stamp"
  BYPRODUCTS ${generated_files}
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/../generator/generate_nccl.py"
          --compiler "${CMAKE_C_COMPILER}" --output "${generated}"
          --nccl "${ANYWARP_COLLECTIVES_ROOT}/include" --cuda "${ANYWARP_CUDA13_INCLUDE}"
  COMMAND "${CMAKE_COMMAND}" -E touch "${generated}/stamp"
  DEPENDS ${generator_sources} ${sources}
  COMMENT "Generating NCCL's entry points"
  VERBATIM)
add_custom_target(anywarp_nccl_sources DEPENDS "${generated}/stamp")
set_source_files_properties(${generated_files} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(anywarp_nccl SHARED ${sources} ${generated_files})
add_dependencies(anywarp_nccl anywarp_nccl_sources anywarp-collectives)
anywarp_expose_headers(anywarp_nccl PRIVATE)
anywarp_expose_headers(anywarp_nccl PRIVATE api)
target_include_directories(anywarp_nccl SYSTEM
  PRIVATE "${generated}" PUBLIC "${ANYWARP_COLLECTIVES_ROOT}/include" "${ANYWARP_CUDA13_INCLUDE}")
target_link_libraries(anywarp_nccl PRIVATE anywarp_collectives anywarp_cuda anywarp_core)
target_link_options(anywarp_nccl PRIVATE ${guest_link_options}
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(anywarp_nccl PROPERTIES
  OUTPUT_NAME nccl SUFFIX .so.2 LIBRARY_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
anywarp_unversioned_name(nccl nccl)

add_custom_target(nccl)
add_dependencies(nccl anywarp_nccl)
