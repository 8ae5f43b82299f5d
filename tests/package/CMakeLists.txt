if(ANYWARP_HAS_MATH AND ANYWARP_HAS_COLLECTIVES AND NOT ANYWARP_SANITIZERS)
  add_test(NAME package COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/package_test.py")
  set_tests_properties(package PROPERTIES ENVIRONMENT
    "BUILD_FOLDER=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/programs")

  add_library(vendor_mocks SHARED vendor_mocks.cpp)
  target_link_options(vendor_mocks PRIVATE ${ANYWARP_SELF_CONTAINED})
  add_dependencies(tests vendor_mocks)
  add_test(NAME package_math_contestant
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/math_contestant_test.py")
  set_tests_properties(package_math_contestant PROPERTIES
    ENVIRONMENT "BUILD_FOLDER=${PROJECT_BINARY_DIR}")

  add_test(NAME package_kit CONFIGURATIONS long
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/kit_test.py")
  set_tests_properties(package_kit PROPERTIES RUN_SERIAL ON TIMEOUT 2400)
  set_property(TEST package_kit PROPERTY ENVIRONMENT
    "BUILD_FOLDER=${PROJECT_BINARY_DIR}" "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/programs"
    "ANYWARP_VULKAN_LOADER=${ANYWARP_VULKAN_ROOT}/lib/libvulkan.so.1"
    "VK_DRIVER_FILES=${ANYWARP_VULKAN_ROOT}/share/vulkan/icd.d/lvp_icd.x86_64.json")
endif()
