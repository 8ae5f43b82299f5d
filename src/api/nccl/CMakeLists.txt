set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(generate generate_nccl.py
  --nccl "${ANYWARP_COLLECTIVES_ROOT}/include" --cuda "${ANYWARP_CUDA13_INCLUDE}")
set(nvidia_include "${ANYWARP_COLLECTIVES_ROOT}/include" "${ANYWARP_CUDA13_INCLUDE}")

anywarp_generate(anywarp_nccl_headers COMMAND ${generate} WRITES nccl_api.h)

add_library(anywarp_nccl_api OBJECT call.cpp communicators.cpp group.cpp operations.cpp)
add_dependencies(anywarp_nccl_api anywarp_nccl_headers)
anywarp_expose_headers(anywarp_nccl_api PUBLIC)
anywarp_expose_headers(anywarp_nccl_api PUBLIC api)
target_include_directories(anywarp_nccl_api SYSTEM PUBLIC "${generated}" ${nvidia_include})
target_link_libraries(anywarp_nccl_api PUBLIC anywarp_collectives)
anywarp_reuse_precompiled(anywarp_nccl_api anywarp_support)

anywarp_generate(anywarp_nccl_entries COMMAND ${generate}
  READS anywarp_nccl_api WRITES entries.cpp jumps.c)

add_library(anywarp_nccl SHARED "${generated}/entries.cpp" "${generated}/jumps.c")
add_dependencies(anywarp_nccl anywarp_nccl_entries anywarp-collectives)
target_include_directories(anywarp_nccl SYSTEM INTERFACE ${nvidia_include})
target_link_libraries(anywarp_nccl PRIVATE anywarp_nccl_api anywarp_cuda anywarp_core)
target_link_options(anywarp_nccl PRIVATE ${guest_link_options}
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(anywarp_nccl PROPERTIES
  OUTPUT_NAME nccl SUFFIX .so.2 LIBRARY_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
anywarp_unversioned_name(nccl nccl)

add_custom_target(nccl)
add_dependencies(nccl anywarp_nccl)
