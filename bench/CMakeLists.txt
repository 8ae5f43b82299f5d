file(GLOB kernels RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS kernels/*.cu)
set(ptx_files "")
foreach(kernel IN LISTS kernels)
  cmake_path(GET kernel STEM name)
  anywarp_nvcc(${name}.ptx SOURCES ${kernel} OPTIONS -ptx -arch=compute_80)
  list(APPEND ptx_files ${name}.ptx)
endforeach()
add_custom_target(bench_kernels DEPENDS ${ptx_files})

# The card kit's is built for any processor, and the simulator's has small workloads.
foreach(name contestant portable_contestant simulated_contestant)
  add_executable(${name}
    ceilings.cpp contestant.cpp cuda_runner.cpp workload.cpp
    workloads/images.cpp workloads/integers.cpp workloads/matrices.cpp workloads/vectors.cpp)
  target_include_directories(${name} PRIVATE .)
  target_compile_options(${name} PRIVATE -ffp-contract=fast -fopenmp)
  target_link_options(${name} PRIVATE -fopenmp)
  target_link_libraries(${name} PRIVATE anywarp_cuda ${CMAKE_DL_LIBS})
endforeach()
foreach(name contestant portable_contestant)
  target_sources(${name} PRIVATE opencl_runner.cpp)
  target_link_libraries(${name} PRIVATE OpenCL)
endforeach()
add_library(hsa_runner OBJECT hsa_runner.cpp)
target_link_libraries(hsa_runner PUBLIC rocr_headers "${ANYWARP_ROCM_ROOT}/lib/libhsa-runtime64.so")
target_link_libraries(simulated_contestant PRIVATE hsa_runner)
target_compile_definitions(hsa_runner PUBLIC SIMULATED)
set_target_properties(portable_contestant simulated_contestant PROPERTIES
  EXPORT_COMPILE_COMMANDS OFF)  # linted once
# The native yardsticks get everything that the compiler can give them.
target_compile_options(contestant PRIVATE -march=native -mprefer-vector-width=512)

add_custom_target(bench DEPENDS contestant bench_kernels)
add_dependencies(simulated_contestant bench_kernels)

if(ANYWARP_HAS_MATH)
  add_executable(linear_algebra EXCLUDE_FROM_ALL linear_algebra.cpp)
  target_link_libraries(linear_algebra PRIVATE
    anywarp_cublas13 anywarp_cusolver12 anywarp_cudart13 Threads::Threads ${CMAKE_DL_LIBS})
endif()
