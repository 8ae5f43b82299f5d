add_library(device_test_kernel MODULE test_kernel.cpp)
target_link_libraries(device_test_kernel PRIVATE anywarp_protocol)

anywarp_test(device
  SOURCES
    arena_test.cpp
    fault_test.cpp
    host_work_test.cpp
    kernel_cache_test.cpp
    kernel_object_test.cpp
    kernel_printf_test.cpp
    queue_test.cpp
    resources_test.cpp
    scheduling_test.cpp
  USES anywarp_compilation anywarp_device anywarp_device_cpu)
add_dependencies(device_test device_test_kernel)
set_source_files_properties(kernel_object_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "TEST_KERNEL=\"${CMAKE_CURRENT_BINARY_DIR}/libdevice_test_kernel.so\"")

foreach(threads 1 5)
  add_test(NAME device_with_${threads}_threads COMMAND device_test)
  set_tests_properties(device_with_${threads}_threads PROPERTIES
    ENVIRONMENT ANYWARP_THREADS=${threads})
endforeach()
