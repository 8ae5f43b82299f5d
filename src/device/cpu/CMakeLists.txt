anywarp_layer(device_cpu
  SOURCES
    cpu_device.cpp cpu_driver.cpp queue.cpp transfer_job.cpp
    launch/fiber_warp.cpp launch/fiber_warps.cpp launch/kernel_object.cpp launch/launch_job.cpp
    launch/mapped_object.cpp launch/resident_block.cpp launch/resident_cluster.cpp
    memory/arena.cpp memory/guarded_memory.cpp memory/memory_budget.cpp memory/virtual_memory.cpp
    services/bulk_arithmetic.cpp services/bulk_memory.cpp services/device_runtime.cpp
    services/kernel_heap.cpp services/services.cpp services/tensor_copy.cpp services/texture.cpp
    services/texture_sampling.cpp
  USES anywarp_check anywarp_device_host ${CMAKE_DL_LIBS})
# One unit, so that the whole way of a launch can be inlined.
set_target_properties(anywarp_device_cpu PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
