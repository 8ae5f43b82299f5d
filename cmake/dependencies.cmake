# A later package finds this flag anyway. Unless it is asked for here, the second configuration adds
# it to every command and rebuilds everything.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# Static, because the runtime is a guest in processes that have their own copies.
foreach(name zstd lz4 xxhash)
  find_library(ANYWARP_${name}_LIBRARY lib${name}.a REQUIRED)
  add_library(static_${name} STATIC IMPORTED)
  find_path(ANYWARP_${name}_INCLUDE ${name}.h REQUIRED)
  set_target_properties(static_${name} PROPERTIES
    IMPORTED_LOCATION "${ANYWARP_${name}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${ANYWARP_${name}_INCLUDE}")
endforeach()

# CUDA 13 is in the build environment. CUDA 12 is in two environments beside it.
set(environment "$ENV{CONDA_PREFIX}")
set(ANYWARP_CUDA13_ROOT "${environment}" CACHE PATH "Prefix with CUDA 13's nvcc and headers")
set(ANYWARP_CUDA12_ROOT "${environment}/../cuda12" CACHE PATH "Prefix with CUDA 12's nvcc")
set(ANYWARP_CUDA12_HEADERS_ROOT "${environment}/../cuda12-headers"
    CACHE PATH "Prefix with CUDA 12's headers")
set(ANYWARP_CUDA13_INCLUDE "${ANYWARP_CUDA13_ROOT}/targets/x86_64-linux/include")
set(ANYWARP_CUDA12_INCLUDE "${ANYWARP_CUDA12_HEADERS_ROOT}/targets/x86_64-linux/include")
set(ANYWARP_HEADER_WHEELS_ROOT "${environment}/../header-wheels"
    CACHE PATH "Folder with the wheels of CUDA 11 and CUPTI, unpacked")
set(ANYWARP_CUDA11_INCLUDE "${ANYWARP_HEADER_WHEELS_ROOT}/nvidia/cuda_runtime/include"
                           "${ANYWARP_HEADER_WHEELS_ROOT}/nvidia/cuda_nvcc/include")
set(ANYWARP_CUPTI12_INCLUDE "${ANYWARP_HEADER_WHEELS_ROOT}/nvidia/cuda_cupti/include")
set(ANYWARP_CUPTI13_INCLUDE "${ANYWARP_HEADER_WHEELS_ROOT}/nvidia/cu13/include")

set(ANYWARP_INSTALLER_ROOT "${environment}/../installer" CACHE PATH "Prefix with micromamba")

set(ANYWARP_VULKAN_ROOT "${environment}/../vulkan"
    CACHE PATH "Prefix with lavapipe and the Vulkan validators, for the tests")

# AMD's runtime is opened at run time. The simulator's tests run it, and the packages carry it.
set(ANYWARP_ROCM_ROOT "${environment}/../rocm" CACHE PATH "Prefix with ROCr and libdrm")
# That prefix's other headers must not hide the build environment's.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/rocr-headers")
foreach(name hsa libdrm)
  file(CREATE_LINK "${ANYWARP_ROCM_ROOT}/include/${name}"
       "${PROJECT_BINARY_DIR}/rocr-headers/${name}" SYMBOLIC)
endforeach()
add_library(rocr_headers INTERFACE)
target_include_directories(rocr_headers SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/rocr-headers")

# The math libraries are built once ./dev has installed what they need, which the demo does not.
set(ANYWARP_MATH_ROOT "${environment}/../math"
    CACHE PATH "Prefix with OpenBLAS and the headers of CUDA 13's math libraries")
set(ANYWARP_MATH12_HEADERS_ROOT "${environment}/../math12-headers"
    CACHE PATH "Prefix with the headers of CUDA 12's math libraries")
file(GLOB ANYWARP_HAS_MATH CONFIGURE_DEPENDS "${ANYWARP_MATH_ROOT}/lib/libopenblas.a")

# So is NCCL.
set(ANYWARP_COLLECTIVES_ROOT "${environment}/../collectives"
    CACHE PATH "Prefix with UCC, UCX and NCCL's header")
file(GLOB ANYWARP_HAS_COLLECTIVES CONFIGURE_DEPENDS "${ANYWARP_COLLECTIVES_ROOT}/lib/libucc.so.1")

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
