add_library(quick_lavapipe MODULE quick_lavapipe.cpp)
# LLVM's functions come from the copy that lavapipe loads. Its C interface is stable.
find_path(ANYWARP_LLVM_C_INCLUDE llvm-c/Core.h REQUIRED)
target_include_directories(quick_lavapipe SYSTEM PRIVATE "${ANYWARP_LLVM_C_INCLUDE}")
target_link_options(quick_lavapipe PRIVATE
  ${ANYWARP_SELF_CONTAINED} LINKER:--exclude-libs,ALL,-z,undefs)
target_link_libraries(quick_lavapipe PRIVATE
  -Wl,--no-as-needed "${ANYWARP_VULKAN_ROOT}/lib/libvulkan_lvp.so" ${CMAKE_DL_LIBS})
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/quick-lavapipe.json" INPUT manifest.json.in)
