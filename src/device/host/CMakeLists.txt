# What every device uses of the host.
anywarp_layer(device_host
  SOURCES
    fault_handler.cpp
    host_work.cpp
    item_claims.cpp
    job.cpp
    job_queue.cpp
    kernel_printf.cpp
    machine_${CMAKE_SYSTEM_PROCESSOR}.cpp
    page_faults.cpp
    reservation.cpp
    resources.cpp
    service_thread.cpp
    thread_pool.cpp
    worker.cpp
  USES anywarp_device_interface
  HIDES anywarp_check)
