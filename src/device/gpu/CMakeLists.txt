# What any GPU needs. A driver implements hardware.h and gpu_driver.h.
anywarp_layer(device_gpu
  SOURCES
    allocator.cpp
    batch.cpp
    free_ranges.cpp
    gpu_device.cpp
    gpu_driver.cpp
    probe.cpp
    report.cpp
    self_test.cpp
    staging.cpp
    stream.cpp
    transfers.cpp
  USES anywarp_device_interface
  HIDES anywarp_compilation anywarp_device_host anywarp_ptx)
