add_library(device_test_kernel MODULE test_kernel.cpp)
target_link_libraries(device_test_kernel PRIVATE anywarp_protocol)

add_library(anywarp_device_pretend STATIC pretend_driver.cpp)
target_link_libraries(anywarp_device_pretend PUBLIC anywarp_device_gpu)

anywarp_test(device
  SOURCES
    arena_test.cpp
    code_trial_test.cpp
    fault_test.cpp
    gpu_allocator_test.cpp
    gpu_clock_test.cpp
    gpu_pace_test.cpp
    gpu_staging_test.cpp
    host_work_test.cpp
    kernel_cache_test.cpp
    kernel_object_test.cpp
    item_claims_test.cpp
    kernel_printf_test.cpp
    queue_test.cpp
    resources_test.cpp
    scheduling_test.cpp
    steady_launches_test.cpp
  USES anywarp_compilation anywarp_device anywarp_device_cpu anywarp_device_pretend)
add_dependencies(device_test device_test_kernel)
set_source_files_properties(kernel_object_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "TEST_KERNEL=\"${CMAKE_CURRENT_BINARY_DIR}/libdevice_test_kernel.so\"")

foreach(threads 1 5 40)
  add_test(NAME device_with_${threads}_threads
    COMMAND device_test --gtest_filter=-AllocatorTest.*:StagingTest.*)
  set_tests_properties(device_with_${threads}_threads PROPERTIES
    ENVIRONMENT ANYWARP_THREADS=${threads})
endforeach()

# A second, partial installation, whose table of drivers has one more row.
anywarp_driver_table(pretended_table ${ANYWARP_DRIVERS} pretend)

set(pretended "${CMAKE_CURRENT_BINARY_DIR}/pretended")
add_executable(pretended_anywarp)
add_executable(pretended_anywarp-probe)
add_library(pretended_anywarp_core SHARED)

# Links the objects of a part of the product again. The table comes first, so the linker has no need
# to take the product's own from its archive.
function(link_with_pretended_table original name folder)
  get_target_property(libraries ${original} LINK_LIBRARIES)
  get_target_property(options ${original} LINK_OPTIONS)
  target_sources(pretended_${original} PRIVATE $<TARGET_OBJECTS:${original}>)
  target_link_libraries(pretended_${original} PRIVATE pretended_table ${libraries})
  set_target_properties(pretended_${original} PROPERTIES
    LINKER_LANGUAGE CXX LINK_OPTIONS "${options}" OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY "${pretended}/${folder}" LIBRARY_OUTPUT_DIRECTORY "${pretended}/${folder}")
  add_dependencies(pretended_installation pretended_${original})
endfunction()

add_custom_target(pretended_installation
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different
          $<TARGET_FILE:anywarp_loader> $<TARGET_FILE:anywarp_cuda> "${pretended}/lib/anywarp"
  VERBATIM)
link_with_pretended_table(anywarp anywarp bin)
link_with_pretended_table(anywarp-probe anywarp-probe lib/anywarp)
link_with_pretended_table(anywarp_core anywarp lib/anywarp)
add_dependencies(tests pretended_installation)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME device_pretended
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/pretend_driver_test.py")
set_property(TEST device_pretended PROPERTY ENVIRONMENT
  "BUILD_FOLDER=${PROJECT_BINARY_DIR}"
  "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/programs"
  "SANITIZER_RUNTIME=${ANYWARP_SANITIZER_RUNTIME}")
