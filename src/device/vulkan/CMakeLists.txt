find_path(ANYWARP_VULKAN_INCLUDE vulkan/vulkan_core.h REQUIRED)

anywarp_layer(device_vulkan
  SOURCES
    adapter.cpp
    batch.cpp
    gpu.cpp
    loader.cpp
    memory.cpp
    pipeline.cpp
    queue.cpp
    report.cpp
    shader_kernel.cpp
    survey.cpp
    transfers.cpp
    vulkan_device.cpp
  USES anywarp_compilation anywarp_device_host ${CMAKE_DL_LIBS})
anywarp_back_end(anywarp_device_vulkan)
target_include_directories(anywarp_device_vulkan SYSTEM PUBLIC "${ANYWARP_VULKAN_INCLUDE}")

add_executable(anywarp-probe probe.cpp self_test.cpp)
target_link_libraries(anywarp-probe PRIVATE anywarp_device_vulkan anywarp_ptx)
target_link_options(anywarp-probe PRIVATE ${ANYWARP_SELF_CONTAINED})
set_target_properties(anywarp-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}")
