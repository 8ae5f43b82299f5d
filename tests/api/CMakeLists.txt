# For any test that runs PTX through the driver API.
add_library(test_driver STATIC driver_harness.cpp)
target_link_libraries(test_driver PUBLIC anywarp_cuda)
target_include_directories(test_driver PUBLIC "${PROJECT_SOURCE_DIR}/tests")

# These use only the public API, and need two devices.
function(anywarp_api_test name)
  anywarp_test(${name} ${ARGN})
  add_dependencies(${name}_test anywarp-compile)
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ANYWARP_DEVICES=2)
endfunction()

add_executable(ipc_peer ipc_peer.cpp)
target_link_libraries(ipc_peer PRIVATE test_driver)

anywarp_api_test(driver
  SOURCES
    advice_test.cpp argument_test.cpp capture_test.cpp context_test.cpp graph_test.cpp
    interprocess_test.cpp launch_test.cpp memory_test.cpp module_test.cpp old_calls_test.cpp
    pool_test.cpp stream_test.cpp
  USES test_driver)
add_dependencies(driver_test ipc_peer)

anywarp_api_test(stress SOURCES stress_test.cpp USES test_driver)
anywarp_api_test(toolchain SOURCES toolchain_test.cpp
  USES test_driver anywarp_nvrtc13 anywarp_nvjitlink13)
anywarp_api_test(nvml SOURCES nvml_test.cpp USES anywarp_nvidia_ml anywarp_cuda)
anywarp_api_test(alignment SOURCES alignment_test.cpp USES test_driver)
set_property(TEST alignment nvml APPEND PROPERTY ENVIRONMENT ANYWARP_DEVICE=cpu)

# The runtime's headers must come before the driver's.
foreach(version 11 12 13)
  anywarp_api_test(cudart${version} SOURCES cudart_test.cpp
    USES anywarp_cudart${version} anywarp_cuda)
endforeach()

anywarp_api_test(cupti SOURCES cupti_test.cpp USES anywarp_cupti13 anywarp_cudart13 test_driver)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME libraries COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/libraries_test.py")
set_property(TEST libraries PROPERTY ENVIRONMENT
  "BUILD_FOLDER=${PROJECT_BINARY_DIR}" "SANITIZER_RUNTIME=${ANYWARP_SANITIZER_RUNTIME}"
  "CUDA12_ROOT=${ANYWARP_CUDA12_ROOT}" "CUDA13_ROOT=${ANYWARP_CUDA13_ROOT}"
  "WHEELS_ROOT=${ANYWARP_HEADER_WHEELS_ROOT}")

add_executable(device_user device_user.cpp)
target_link_libraries(device_user PRIVATE test_driver)
add_dependencies(tests device_user)
foreach(name processes smi)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_property(TEST ${name} PROPERTY ENVIRONMENT "BUILD_FOLDER=${PROJECT_BINARY_DIR}"
    "ANYWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache" ANYWARP_DEVICE=cpu)
endforeach()
