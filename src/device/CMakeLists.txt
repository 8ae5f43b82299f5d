add_subdirectory(cpu)

anywarp_layer(device SOURCES devices.cpp USES anywarp_protocol anywarp_device_cpu)
