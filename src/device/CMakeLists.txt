add_subdirectory(cpu)
add_subdirectory(vulkan)

anywarp_layer(device SOURCES devices.cpp profiled_queue.cpp USES anywarp_protocol anywarp_device_cpu anywarp_device_vulkan)
