find_path(ANYWARP_VULKAN_INCLUDE vulkan/vulkan_core.h REQUIRED)

anywarp_layer(device_vulkan
  SOURCES
    command_buffer.cpp
    loader.cpp
    logical_device.cpp
    matrix_units.cpp
    memory/address_ranges.cpp
    memory/address_space.cpp
    memory/buffer.cpp
    memory/chunks.cpp
    memory/sparse_run.cpp
    physical_device.cpp
    pipeline.cpp
    queue_plan.cpp
    shader_kernel.cpp
    vulkan_driver.cpp
    vulkan_hardware.cpp
    vulkan_settings.cpp
  USES anywarp_compilation anywarp_device_gpu ${CMAKE_DL_LIBS})
target_include_directories(anywarp_device_vulkan SYSTEM PUBLIC "${ANYWARP_VULKAN_INCLUDE}")
