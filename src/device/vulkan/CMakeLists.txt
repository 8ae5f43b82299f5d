find_path(ANYWARP_VULKAN_INCLUDE vulkan/vulkan_core.h REQUIRED)

anywarp_layer(device_vulkan
  SOURCES
    buffer.cpp
    command_buffer.cpp
    loader.cpp
    logical_device.cpp
    physical_device.cpp
    pipeline.cpp
    shader_kernel.cpp
    vulkan_driver.cpp
    vulkan_hardware.cpp
    vulkan_settings.cpp
    window.cpp
  USES anywarp_compilation anywarp_device_gpu ${CMAKE_DL_LIBS})
target_include_directories(anywarp_device_vulkan SYSTEM PUBLIC "${ANYWARP_VULKAN_INCLUDE}")
