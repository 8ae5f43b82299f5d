# Each suite runs on simulated cards. `./dev test --device amd` runs its amdcard_ twin on real ones.
anywarp_nvcc(device SOURCES device.cu DEPENDS ../programs/cuda/check.cuh OPTIONS -arch=sm_80 -lcuda)
add_library(old_rocr MODULE old_rocr.c)
set_target_properties(old_rocr PROPERTIES OUTPUT_NAME hsa-runtime64 SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/old")
add_executable(amd_test assumptions_test.cpp random_kernels_test.cpp spills_test.cpp
  test_device.cpp)
anywarp_test_executable(amd_test assumption_cases gpu_tests test_engines)
# It finds the probe beside itself.
set_target_properties(amd_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}")
add_custom_target(amd_programs DEPENDS device old_rocr)
add_dependencies(tests amd_programs)

# A sanitizer's runtime does not know of what ROCr and the simulator do.
if(ANYWARP_SANITIZERS)
  return()
endif()

set(common
  "ANYWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache"
  "BUILD_FOLDER=${PROJECT_BINARY_DIR}"
  "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/programs"
  "ROCR_FOLDER=${ANYWARP_ROCM_ROOT}/lib"
  "VULKAN_LOADER=${ANYWARP_VULKAN_ROOT}/lib/libvulkan.so.1")
set(main_targets gfx906 gfx90a gfx942 gfx1100)

# amd_suite(NAME [QUICK targets...] [LONG targets...] [SCRIPT file | COMMAND ...]). `-C long` adds
# the long ones. A command has two cards. A script starts the simulator itself.
function(amd_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SCRIPT" "QUICK;LONG;COMMAND")
  set(targets ${arg_QUICK} ${arg_LONG})
  list(REMOVE_DUPLICATES targets)
  if(arg_COMMAND)
    add_test(NAME amdcard_${name} CONFIGURATIONS card COMMAND ${arg_COMMAND})
    set_tests_properties(amdcard_${name} PROPERTIES ENVIRONMENT "${common};ANYWARP_DEVICES=2")
  endif()
  foreach(target IN LISTS targets)
    set(when "")
    if(NOT target IN_LIST arg_QUICK)
      set(when CONFIGURATIONS long)
    endif()
    set(command simulate --cards 2 ${target} ${arg_COMMAND})
    if(arg_SCRIPT)
      set(command Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${arg_SCRIPT}")
    endif()
    add_test(NAME amd_${name}_${target} ${when} COMMAND ${command})
    set_tests_properties(amd_${name}_${target} PROPERTIES
      ENVIRONMENT "${common};ANYWARP_DEVICE=amd;ANYWARP_DEVICES=2;SIMULATED_TARGET=${target}")
    if(when)
      set_tests_properties(amd_${name}_${target} PROPERTIES TIMEOUT 3600)
    endif()
  endforeach()
endfunction()

file(STRINGS missing_features.txt missing REGEX "^[A-Z]")
list(JOIN missing ":" missing)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS missing_features.txt)
set(possible "--gtest_filter=-${missing}")

amd_suite(choice LONG gfx90a SCRIPT choice_test.py)
amd_suite(device QUICK gfx90a gfx1100 LONG ${ANYWARP_AMD_TARGETS} SCRIPT device_test.py)
# LLVM's structurizer has got three of these wrong.
amd_suite(locks QUICK gfx1100 COMMAND $<TARGET_FILE:anywarp> run -- "${PROJECT_BINARY_DIR}/tests/programs/locks")
amd_suite(programs LONG ${main_targets} SCRIPT programs_test.py)
amd_suite(kernels QUICK gfx90a gfx1100 LONG ${ANYWARP_AMD_TARGETS} COMMAND $<TARGET_FILE:amd_test>)
amd_suite(random_ptx LONG ${main_targets} COMMAND "${CMAKE_COMMAND}" -E env RANDOM_KERNELS=0,2000
  $<TARGET_FILE:amd_test> --gtest_filter=RandomKernels.*)
set(fuzz "${Python3_EXECUTABLE}" -B "${PROJECT_SOURCE_DIR}/tests/random_cuda/fuzz.py" --device amd
  --anywarp $<TARGET_FILE:anywarp> --folder "${PROJECT_BINARY_DIR}/random-cuda" --jobs 1 --seeds)
amd_suite(random_cuda QUICK gfx90a gfx1100 LONG ${ANYWARP_AMD_TARGETS} COMMAND ${fuzz} 0,50)
# In these, LLVM has applied DPP to the wrong operand.
amd_suite(random_cuda_shuffles QUICK gfx1100 LONG gfx1201 COMMAND ${fuzz} 67 1679)
amd_suite(random_cuda_long LONG ${main_targets} COMMAND ${fuzz} 0,2000)
amd_suite(instructions QUICK gfx90a gfx1100 LONG ${ANYWARP_AMD_TARGETS}
  COMMAND $<TARGET_FILE:instructions_test> "${possible}")
amd_suite(driver QUICK gfx90a LONG ${ANYWARP_AMD_TARGETS}
  COMMAND $<TARGET_FILE:driver_test> "${possible}")
amd_suite(runtime QUICK gfx1100 LONG ${ANYWARP_AMD_TARGETS}
  COMMAND $<TARGET_FILE:cudart13_test> "${possible}")
amd_suite(stress LONG ${main_targets} COMMAND $<TARGET_FILE:stress_test>)
if(ANYWARP_HAS_COLLECTIVES)
  amd_suite(nccl QUICK gfx90a LONG ${main_targets}
    COMMAND $<TARGET_FILE:nccl_test> "--gtest_filter=Collectives.*")
  amd_suite(nccl_ranks LONG ${main_targets}
    COMMAND "${CMAKE_COMMAND}" -E env ANYWARP_NCCL_TIMEOUT=10
    $<TARGET_FILE:nccl_test> "--gtest_filter=-Collectives.*")
endif()
if(ANYWARP_HAS_MATH)
  foreach(name blocked blas matmul sparse convolution attention dispatch gather spectral solver fft
          random layers recurrent graph fftw scaled_matmul)
    amd_suite(math_${name} LONG ${main_targets}
      COMMAND ${math_test_command} "${PROJECT_SOURCE_DIR}/tests/math/${name}_test.py")
  endforeach()
  foreach(target gfx90a gfx942 gfx1100)
    add_test(NAME amd_math_counts_${target} CONFIGURATIONS long
      COMMAND ${math_test_command} "${CMAKE_CURRENT_SOURCE_DIR}/math_counts_test.py")
    set_tests_properties(amd_math_counts_${target} PROPERTIES
      ENVIRONMENT "${common};ANYWARP_DEVICE=amd;SIMULATED_TARGET=${target}" TIMEOUT 3600)
  endforeach()
endif()
amd_suite(bench LONG ${main_targets}
  COMMAND "${Python3_EXECUTABLE}" -B "${PROJECT_SOURCE_DIR}/bench/compare.py"
  --build "${PROJECT_BINARY_DIR}" --device amd --peers none --rounds 0)
