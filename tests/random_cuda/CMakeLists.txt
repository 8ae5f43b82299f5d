# Random CUDA C against the host's compiler. The tests share each file's PTX and expected results.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# random_cuda_test(NAME QUICK-COUNT LONG-COUNT OPTIONS...)
function(random_cuda_test name quick long)
  set(command Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py"
    --anywarp "$<TARGET_FILE:anywarp>" --folder "${PROJECT_BINARY_DIR}/random-cuda" --jobs 1 ${ARGN})
  add_test(NAME random_cuda_${name} COMMAND ${command} --seeds 0,${quick})
  add_test(NAME random_cuda_${name}_long CONFIGURATIONS long COMMAND ${command} --seeds 0,${long})
  set_tests_properties(random_cuda_${name}_long PROPERTIES TIMEOUT 7200)
  set_tests_properties(random_cuda_${name} random_cuda_${name}_long PROPERTIES ENVIRONMENT
    "ANYWARP_VULKAN_LOADER=${ANYWARP_VULKAN_ROOT}/lib/libvulkan.so.1;\
VK_DRIVER_FILES=${ANYWARP_VULKAN_ROOT}/share/vulkan/icd.d/lvp_icd.x86_64.json")
endfunction()

random_cuda_test(warp 200 20000)
random_cuda_test(specialized 40 5000 --specialize always)
random_cuda_test(thread 100 2000 --engine thread)
random_cuda_test(vulkan 50 2300 --device vulkan)

# These poll with a load in an inner loop, which few kernels do.
add_test(NAME random_cuda_nested_polls
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py" --seeds 12506 13288
          --anywarp "$<TARGET_FILE:anywarp>" --folder "${PROJECT_BINARY_DIR}/random-cuda")
