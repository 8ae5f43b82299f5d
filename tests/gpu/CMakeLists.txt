# Kernels that every GPU's driver runs, each from a program of its own: see gpu_under_test.h.
add_library(gpu_tests OBJECT
  chains_test.cpp kernels_test.cpp small_kernels.cpp textures_test.cpp waiting_test.cpp)
anywarp_test_executable(gpu_tests test_engines)
