file(GLOB kernels RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS kernels/*.cu)
set(ptx_files "")
foreach(kernel IN LISTS kernels)
  cmake_path(GET kernel STEM name)
  anywarp_nvcc(${name}.ptx SOURCES ${kernel} OPTIONS -ptx -arch=compute_80)
  list(APPEND ptx_files ${name}.ptx)
endforeach()

# The card kit's is built for any processor.
foreach(name contestant portable_contestant)
  add_executable(${name}
    ceilings.cpp contestant.cpp cuda_runner.cpp opencl_runner.cpp workload.cpp
    workloads/images.cpp workloads/integers.cpp workloads/matrices.cpp workloads/vectors.cpp)
  target_include_directories(${name} PRIVATE .)
  target_compile_options(${name} PRIVATE -ffp-contract=fast -fopenmp)
  target_link_options(${name} PRIVATE -fopenmp)
  target_link_libraries(${name} PRIVATE anywarp_cuda OpenCL ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(portable_contestant PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # linted once
# The native yardsticks get everything that the compiler can give them.
target_compile_options(contestant PRIVATE -march=native -mprefer-vector-width=512)

add_custom_target(bench DEPENDS contestant ${ptx_files})

if(ANYWARP_HAS_MATH)
  add_executable(linear_algebra EXCLUDE_FROM_ALL linear_algebra.cpp)
  target_link_libraries(linear_algebra PRIVATE
    anywarp_cublas13 anywarp_cusolver12 anywarp_cudart13 Threads::Threads ${CMAKE_DL_LIBS})
endif()
