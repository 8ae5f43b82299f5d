# It shares no code with the product.
add_library(pretend_layer MODULE
  address_space.cpp
  commands.cpp
  device.cpp
  engine.cpp
  feature_table.cpp
  layer.cpp
  memory.cpp
  pages.cpp
  physical_device.cpp
  pipelines.cpp
  profiles.cpp
  queues.cpp
  rewrite_shader.cpp
  settings.cpp
  spirv_module.cpp
  synchronization.cpp)
target_include_directories(pretend_layer SYSTEM PRIVATE "${ANYWARP_VULKAN_INCLUDE}")
# Its threads and its reserved addresses outlive an instance.
target_link_options(pretend_layer PRIVATE
  ${ANYWARP_SELF_CONTAINED} LINKER:--exclude-libs,ALL,-z,nodelete)
anywarp_precompile(pretend_layer <vulkan/vk_platform.h> <algorithm> <chrono> <condition_variable>
  <functional> <map> <memory> <mutex> <set> <span> <vector>)
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/vulkan-layers/pretend.json" INPUT manifest.json.in)
add_dependencies(pretend_layer quick_lavapipe)
add_dependencies(tests pretend_layer)

add_executable(pretend_layer_test layer_test.cpp test_gpu.cpp)
anywarp_test_executable(pretend_layer_test "${ANYWARP_VULKAN_ROOT}/lib/libvulkan.so.1")
target_include_directories(pretend_layer_test SYSTEM PRIVATE "${ANYWARP_VULKAN_INCLUDE}")
set_property(SOURCE test_gpu.cpp PROPERTY
  COMPILE_DEFINITIONS SPIRV_AS="${ANYWARP_VULKAN_ROOT}/bin/spirv-as")
