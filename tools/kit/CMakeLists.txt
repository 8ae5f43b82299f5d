# The card kit's programs. tools/package/kit.py gathers them.
find_package(CLI11 2.7 REQUIRED)
add_executable(check-card benchmark.cpp child.cpp main.cpp plan.cpp sides.cpp tests.cpp)
target_link_libraries(check-card PRIVATE anywarp_support CLI11::CLI11 ${CMAKE_DL_LIBS})
target_link_options(check-card PRIVATE ${ANYWARP_SELF_CONTAINED})
target_compile_options(check-card PRIVATE -O0)  # it only waits, and CLI11 is slow to optimize
add_dependencies(tests check-card)

# No part of NVIDIA's runtime may be packaged, so these link it as a shared library.
set(kit_programs "")
foreach(path amd/device programs/cuda/card programs/cuda/textures)
  cmake_path(GET path FILENAME name)
  anywarp_nvcc(${name} SOURCES ../../tests/${path}.cu
    OPTIONS -arch=compute_80 --extended-lambda -cudart shared -cudadevrt none -lcuda)
  list(APPEND kit_programs ${name})
endforeach()

add_custom_target(kit DEPENDS ${kit_programs})
add_dependencies(kit check-card bench portable_contestant cudart13_test driver_test instructions_test
  amd_test vulkan_test)
