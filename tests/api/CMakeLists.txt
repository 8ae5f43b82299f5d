# For any test that runs PTX through the driver API.
add_library(test_driver STATIC driver_harness.cpp)
target_link_libraries(test_driver PUBLIC anywarp_cuda)
target_include_directories(test_driver PUBLIC "${PROJECT_SOURCE_DIR}/tests")
