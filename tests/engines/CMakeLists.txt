add_library(test_engines STATIC kernel_runner.cpp random_kernel.cpp)
target_link_libraries(test_engines PUBLIC anywarp_device anywarp_device_cpu anywarp_ptx)
target_compile_definitions(test_engines PRIVATE COMPILER="$<TARGET_FILE:anywarp-compile>")
add_dependencies(test_engines anywarp-compile)
target_include_directories(test_engines PUBLIC "${PROJECT_SOURCE_DIR}/tests")

anywarp_test(engines
  SOURCES machine_code_test.cpp products_test.cpp random_kernels_test.cpp shaped_loads_test.cpp
          split_products_test.cpp waiting_test.cpp
  USES test_engines)
target_compile_definitions(engines_test PRIVATE PTXAS="${ANYWARP_CUDA13_ROOT}/bin/ptxas")

add_library(assumption_cases STATIC
  assumption_cases.cpp assumption_cases_arithmetic.cpp assumption_cases_atomics.cpp
  assumption_cases_matrix.cpp assumption_cases_memory.cpp assumption_cases_schedule.cpp
  assumption_cases_waves.cpp)
target_link_libraries(assumption_cases PUBLIC test_engines)

anywarp_test(assumptions SOURCES assumptions_test.cpp USES assumption_cases)
target_compile_definitions(assumptions_test PRIVATE PTXAS="${ANYWARP_CUDA13_ROOT}/bin/ptxas"
  CPU_PAGE="${PROJECT_SOURCE_DIR}/docs/cpu.md")
