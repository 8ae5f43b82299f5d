# The simulated GPU's compute units. They share no code with the product.
include("${PROJECT_SOURCE_DIR}/cmake/llvm_libraries.cmake")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(simulator_processor STATIC ${sources})
target_include_directories(simulator_processor
  PUBLIC "${PROJECT_SOURCE_DIR}/tests"
  PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(simulator_processor PRIVATE
  LLVMMCDisassembler LLVMAMDGPUDisassembler LLVMAMDGPUDesc LLVMAMDGPUInfo Threads::Threads)
# A wave's lanes are the host's vectors. Some loops call the C library, and so cannot be.
target_compile_options(simulator_processor PRIVATE -O2 -fno-math-errno -Wno-pass-failed)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(simulator_processor PRIVATE -march=x86-64-v3)
endif()
