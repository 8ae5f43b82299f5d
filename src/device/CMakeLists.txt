# The table of drivers: see driver.h. The first is the host's own, which is always there. Where two
# have devices of one kind, such as the same card, `auto` takes the earlier one that works.
set(ANYWARP_DRIVERS
  cpu
  amd
  vulkan
  CACHE INTERNAL "")

anywarp_layer(device_interface
  SOURCES profiled_queue.cpp timed_command.cpp usage.cpp USES anywarp_protocol)

add_subdirectory(host)
add_subdirectory(gpu)
foreach(driver IN LISTS ANYWARP_DRIVERS)
  add_subdirectory(${driver})
  anywarp_back_end(anywarp_device_${driver})
endforeach()
add_subdirectory(registry)
