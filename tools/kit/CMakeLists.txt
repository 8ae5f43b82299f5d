# The card kit's programs. tools/package/kit.py gathers them.
find_package(CLI11 2.7 REQUIRED)
add_executable(check-card benchmark.cpp child.cpp main.cpp math_plan.cpp plan.cpp sides.cpp
  tests.cpp)
target_link_libraries(check-card PRIVATE anywarp_support CLI11::CLI11 ${CMAKE_DL_LIBS})
target_link_options(check-card PRIVATE ${ANYWARP_SELF_CONTAINED})
target_compile_options(check-card PRIVATE -O0)  # it only waits, and CLI11 is slow to optimize
add_dependencies(tests check-card)

# It opens the vendors' libraries itself, and takes only the headers of NVIDIA's.
if(ANYWARP_HAS_MATH)
  add_executable(math_contestant
    math/cuda.cpp math/library.cpp math/main.cpp math/problem.cpp math/rocm.cpp math/trial.cpp)
  target_include_directories(math_contestant SYSTEM PRIVATE
    "${ANYWARP_MATH_ROOT}/targets/x86_64-linux/include" "${ANYWARP_CUDA13_INCLUDE}")
  target_link_libraries(math_contestant PRIVATE anywarp_support ${CMAKE_DL_LIBS})
  target_link_options(math_contestant PRIVATE ${ANYWARP_SELF_CONTAINED})
  target_compile_options(math_contestant PRIVATE -O1)
  add_dependencies(tests math_contestant)
endif()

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
if(ANYWARP_HAS_MATH)
  add_dependencies(kit math math_contestant)
endif()
