find_library(ANYWARP_MPFR_LIBRARY mpfr REQUIRED)

anywarp_test(instructions
  SOURCES checked_module.cpp flushing.cpp forms.cpp inputs.cpp real.cpp
          address_test.cpp approximation_test.cpp atomic_test.cpp barrier_test.cpp bits_test.cpp call_test.cpp
          comparison_test.cpp conversion_test.cpp float_test.cpp integer_test.cpp matrix_test.cpp
          memory_test.cpp producer_test.cpp syntax_test.cpp video_test.cpp warp_test.cpp
          bulk_copy_test.cpp cluster_test.cpp tensor_copy_test.cpp
  USES test_driver anywarp_support "${ANYWARP_MPFR_LIBRARY}")
add_dependencies(instructions_test anywarp-compile)
set_tests_properties(instructions PROPERTIES ENVIRONMENT_MODIFICATION
  "ANYWARP_ENGINE=set:warp;PTXAS=set:${ANYWARP_CUDA13_ROOT}/bin/ptxas")

# compile_to_ptx(NAME SOURCE COMPILER OPTION...) makes NAME.ptx for producer_test.cpp, beside it.
function(compile_to_ptx name source)
  add_custom_command(OUTPUT ${name}.ptx
    COMMAND ${ARGN} -std=c++20 -I "${PROJECT_SOURCE_DIR}/tests"
            "${CMAKE_CURRENT_SOURCE_DIR}/producers/${source}" -o ${name}.ptx
    DEPENDS producers/${source} producers/language.h producers/math_functions.h)
  target_sources(instructions_test PRIVATE ${name}.ptx)
endfunction()

set(nvcc "${ANYWARP_CUDA13_ROOT}/bin/nvcc" -ptx)
set(clang "${ANYWARP_CUDA13_ROOT}/bin/clang++" -S --cuda-device-only --cuda-gpu-arch=sm_80
    --cuda-feature=+ptx80 -nocudainc -nocudalib -w)
compile_to_ptx(language_nvcc language.cu ${nvcc} -arch=compute_80)
compile_to_ptx(language_nvcc_debug language.cu ${nvcc} -arch=compute_80 -G)
compile_to_ptx(language_nvcc_sm120 language.cu ${nvcc} -arch=compute_120 -lineinfo)
compile_to_ptx(language_clang language.cu ${clang} -O2)
compile_to_ptx(language_clang_debug language.cu ${clang} -O0 -g)
compile_to_ptx(library library.cu ${nvcc} -arch=compute_80)

add_test(NAME instructions_on_threads COMMAND instructions_test)
set_tests_properties(instructions_on_threads PROPERTIES ENVIRONMENT
  "ANYWARP_ENGINE=thread;ANYWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")

add_test(NAME instructions_in_drafts COMMAND instructions_test CONFIGURATIONS long)
set_tests_properties(instructions_in_drafts PROPERTIES ENVIRONMENT
  "ANYWARP_DRAFTS=always;ANYWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")

add_test(NAME instructions_specialized COMMAND instructions_test CONFIGURATIONS long)
set_tests_properties(instructions_specialized PROPERTIES ENVIRONMENT
  "ANYWARP_SPECIALIZE=always;ANYWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")

anywarp_test(lowering SOURCES refusal_test.cpp USES anywarp_lower)
