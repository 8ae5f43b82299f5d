# Each suite runs on lavapipe. `./dev test --device vulkan` runs its card_ twin on the machine's driver.
add_executable(vulkan_test
  device_test.cpp emulation_test.cpp matrices_test.cpp random_kernels_test.cpp test_device.cpp)
anywarp_test_executable(vulkan_test gpu_tests test_engines)
# It finds the probe beside itself.
set_target_properties(vulkan_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}")

add_subdirectory(lavapipe)
add_subdirectory(layer)

set(common
  "ANYWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache"
  "BUILD_FOLDER=${PROJECT_BINARY_DIR}"
  "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/programs"
  "SANITIZER_RUNTIME=${ANYWARP_SANITIZER_RUNTIME}"
  "SPIRV_VAL=${ANYWARP_VULKAN_ROOT}/bin/spirv-val"
  LSAN_OPTIONS=detect_leaks=0  # a device is never closed, and drivers leak
  "TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:ignore_noninstrumented_modules=1"
  ANYWARP_DEVICES=2)
# The Khronos layer checks every call, and runs spirv-val on every module.
set(lavapipe
  ANYWARP_DEVICE=vulkan
  "ANYWARP_VULKAN_LOADER=${ANYWARP_VULKAN_ROOT}/lib/libvulkan.so.1"
  "VK_DRIVER_FILES=${ANYWARP_VULKAN_ROOT}/share/vulkan/icd.d/lvp_icd.x86_64.json"
  "VK_LAYER_PATH=${PROJECT_BINARY_DIR}/vulkan-layers"
  VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
  VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING=false
  MESA_SHADER_CACHE_DISABLE=true)

# The layer's own manifest leaves its library to the search path.
file(WRITE "${PROJECT_BINARY_DIR}/vulkan-layers/validation.json" "{
  \"file_format_version\": \"1.2.0\",
  \"layer\": {
    \"name\": \"VK_LAYER_KHRONOS_validation\", \"type\": \"GLOBAL\", \"api_version\": \"1.4.0\",
    \"implementation_version\": \"1\", \"description\": \"validation\",
    \"library_path\": \"${ANYWARP_VULKAN_ROOT}/lib/libVkLayer_khronos_validation.so\"
  }
}")

# The pretended driver lies below it, so that it is the profile that calls are checked against.
set(profiles radv-gcn radv-rdna anv nvk honeykrisp nvidia)
set(pretended VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation:VK_LAYER_ANYWARP_pretend
  "VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/quick-lavapipe.json")
if(ANYWARP_SANITIZERS MATCHES thread)
  set(profiles "")  # ThreadSanitizer leaves no room for a device's addresses
else()
  add_test(NAME vulkan_layer COMMAND pretend_layer_test)
  set_tests_properties(vulkan_layer PROPERTIES
    ENVIRONMENT "${common};${lavapipe};VK_INSTANCE_LAYERS=VK_LAYER_ANYWARP_pretend")
endif()

# vulkan_suite(NAME [QUICK devices...] [LONG devices...] COMMAND ...). `-C long` adds the long ones.
# A device is lavapipe's subgroup size, or a profile. What runs at 8 runs under every profile too.
function(vulkan_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "QUICK;LONG;COMMAND")
  set(devices ${arg_QUICK} ${arg_LONG})
  if(8 IN_LIST devices)
    list(APPEND devices ${profiles})
    add_test(NAME card_${name} CONFIGURATIONS card COMMAND ${arg_COMMAND})
    set_tests_properties(card_${name} PROPERTIES ENVIRONMENT "${common}")
  endif()
  list(REMOVE_DUPLICATES devices)
  foreach(device IN LISTS devices)
    if(device IN_LIST profiles)
      set(chosen ${pretended} VK_PRETEND_PROFILE=${device} LP_NATIVE_VECTOR_WIDTH=256)
    elseif(device MATCHES "^[0-9]+$")
      math(EXPR bits "${device} * 32")
      set(chosen LP_NATIVE_VECTOR_WIDTH=${bits})
    else()
      continue()
    endif()
    set(when "")
    if(NOT device IN_LIST arg_QUICK)
      set(when CONFIGURATIONS long)
    endif()
    add_test(NAME vulkan_${name}_${device} ${when} COMMAND ${arg_COMMAND})
    set_tests_properties(vulkan_${name}_${device} PROPERTIES
      ENVIRONMENT "${common};${lavapipe};${chosen}"
      FAIL_REGULAR_EXPRESSION "Validation Error|VUID-")
  endforeach()
endfunction()

file(STRINGS missing_features.txt missing REGEX "^[A-Z]")
list(JOIN missing ":" missing)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS missing_features.txt)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(slow "MatrixC*:Texture.*:PartialBarrier.*:Spinning.*")
vulkan_suite(kernels QUICK 4 8 16 COMMAND vulkan_test "--gtest_filter=-${slow}")
vulkan_suite(slow_kernels QUICK 8 LONG 4 16 COMMAND vulkan_test "--gtest_filter=${slow}")
set(filter "--gtest_filter=-Matrix.*Mma:Matrix.Wmma:${missing}")
vulkan_suite(instructions QUICK 8 LONG 4 16 COMMAND instructions_test "${filter}")
# What those drivers lack is emulated.
vulkan_suite(arithmetic QUICK anv radv-gcn
  COMMAND instructions_test "--gtest_filter=Float.*:Conversion.*:Comparison.*:Approximation.*")
vulkan_suite(atomics QUICK honeykrisp COMMAND instructions_test "--gtest_filter=Atomic.*")
# At 16, lavapipe takes more than five minutes to compile these.
vulkan_suite(matrices LONG 4 8 COMMAND instructions_test "--gtest_filter=Matrix.*")
vulkan_suite(driver QUICK 8 radv-rdna LONG 4 16 COMMAND driver_test "--gtest_filter=-${missing}")
vulkan_suite(runtime QUICK 8 radv-gcn nvidia LONG 4 16 COMMAND cudart13_test "--gtest_filter=-${missing}")
vulkan_suite(nccl QUICK 8 COMMAND nccl_test "--gtest_filter=Collectives.*")
vulkan_suite(stress LONG 4 8 16 COMMAND stress_test)
vulkan_suite(programs QUICK 16 LONG 4 8
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/programs_test.py")
vulkan_suite(memory QUICK 8 anv nvk honeykrisp nvidia
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/memory_test.py")
vulkan_suite(sharing QUICK radv-rdna LONG 8
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/sharing_test.py")
vulkan_suite(hardship QUICK radv-rdna LONG radv-gcn
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/hardship_test.py")
vulkan_suite(long_grid LONG radv-rdna
  COMMAND "${CMAKE_COMMAND}" -E env LONG_GRID_SECONDS=20
          "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/hardship_test.py" -k long_grid)
vulkan_suite(math_blas LONG 4 8 16
  COMMAND ${math_test_command} "${PROJECT_SOURCE_DIR}/tests/math/blas_test.py")
foreach(name matmul sparse convolution attention)
  vulkan_suite(math_${name} QUICK 8 LONG 4 16
    COMMAND ${math_test_command} "${PROJECT_SOURCE_DIR}/tests/math/${name}_test.py")
endforeach()
vulkan_suite(math_dispatch QUICK 8
  COMMAND ${math_test_command} "${PROJECT_SOURCE_DIR}/tests/math/dispatch_test.py")
foreach(name blocked gather spectral solver fft random layers recurrent graph fftw scaled_matmul)
  vulkan_suite(math_${name} LONG 8
    COMMAND ${math_test_command} "${PROJECT_SOURCE_DIR}/tests/math/${name}_test.py")
endforeach()
vulkan_suite(bench LONG 4 8 16
  COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/bench/compare.py"
  --build "${PROJECT_BINARY_DIR}" --device vulkan --peers none --rounds 0)
