# The compute units, checked without the product: on what clang compiles, and on assembly.
set(all_targets gfx906,gfx90a,gfx942,gfx1030,gfx1100,gfx1201)

add_executable(compute_units_test
  coverage_test.cpp expressions_test.cpp features_test.cpp gpu.cpp matrices_test.cpp
  programs_test.cpp rules_test.cpp)
anywarp_test_executable(compute_units_test simulator_processor)
target_include_directories(compute_units_test PRIVATE ../processor)
# As the precompiled header was built without them, they go to the one file that needs them.
set_source_files_properties(gpu.cpp PROPERTIES COMPILE_DEFINITIONS
  "CLANG=\"${CMAKE_C_COMPILER}\";KERNELS=\"${CMAKE_CURRENT_SOURCE_DIR}/kernels\";ALL_TARGETS=\"${all_targets}\"")
target_link_options(compute_units_test PRIVATE LINKER:--gc-sections)

add_test(NAME compute_units COMMAND compute_units_test --gtest_filter=-*Too*)
set_tests_properties(compute_units PROPERTIES ENVIRONMENT TARGETS=gfx90a,gfx1100)
add_test(NAME compute_units_all CONFIGURATIONS long COMMAND compute_units_test)
set_tests_properties(compute_units_all PROPERTIES ENVIRONMENT CASES=65536 TIMEOUT 1800)
