# What any GPU needs. A driver implements hardware.h and gpu_driver.h.
anywarp_layer(device_gpu
  SOURCES
    gpu_device.cpp gpu_driver.cpp pace.cpp probe.cpp race.cpp self_test.cpp trial_kernel.cpp
    wrapping_clock.cpp
    memory/address_map.cpp memory/allocator.cpp memory/free_ranges.cpp memory/parcel.cpp
    memory/pieces.cpp memory/shared_allocations.cpp memory/virtual_memory.cpp
    migration/managed_memory.cpp migration/mirror.cpp
    stream/batch.cpp stream/exit.cpp stream/feed.cpp stream/gate.cpp stream/launches.cpp
    stream/report.cpp stream/staging.cpp stream/stream.cpp stream/stream_feed.cpp
    stream/transfers.cpp
  USES anywarp_device_interface
  HIDES anywarp_compilation anywarp_device_host anywarp_ptx)
