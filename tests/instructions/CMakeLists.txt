find_library(ANYWARP_MPFR_LIBRARY mpfr REQUIRED)

anywarp_test(instructions
  SOURCES checked_module.cpp forms.cpp inputs.cpp real.cpp
          approximation_test.cpp atomic_test.cpp barrier_test.cpp bits_test.cpp call_test.cpp
          comparison_test.cpp conversion_test.cpp float_test.cpp integer_test.cpp matrix_test.cpp
          memory_test.cpp syntax_test.cpp video_test.cpp warp_test.cpp
  USES test_driver anywarp_support "${ANYWARP_MPFR_LIBRARY}")
add_dependencies(instructions_test anywarp-compile)
set_tests_properties(instructions PROPERTIES ENVIRONMENT_MODIFICATION
  "ANYWARP_ENGINE=set:warp;PTXAS=set:${ANYWARP_CUDA13_ROOT}/bin/ptxas")

add_test(NAME instructions_on_threads COMMAND instructions_test)
set_tests_properties(instructions_on_threads PROPERTIES ENVIRONMENT
  "ANYWARP_ENGINE=thread;ANYWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")

anywarp_test(lowering SOURCES refusal_test.cpp USES anywarp_lower)
