# `./dev fuzz` builds these with the preset "fuzz". Elsewhere they are only compiled, and linted.
foreach(name ptx fatbin)
  add_library(${name}_fuzz_target OBJECT ${name}_fuzzer.cpp)
  add_dependencies(tests ${name}_fuzz_target)
  if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    add_executable(${name}_fuzzer)
    target_link_libraries(${name}_fuzzer PRIVATE ${name}_fuzz_target)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
target_link_libraries(ptx_fuzz_target PUBLIC anywarp_lower)
target_link_libraries(fatbin_fuzz_target PUBLIC anywarp_image)

# The fatbin reader's seeds are a kernel of ours, packed in each of nvcc's ways.
set(seeds "${CMAKE_CURRENT_BINARY_DIR}/fatbin-seeds")
set(nvcc "${ANYWARP_CUDA13_ROOT}/bin/nvcc" "${CMAKE_CURRENT_SOURCE_DIR}/seed.cu" -arch=compute_80)
add_custom_target(fatbin_seeds
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${seeds}"
  COMMAND ${nvcc} -fatbin --compress-mode=none -o "${seeds}/raw"
  COMMAND ${nvcc} -fatbin --compress-mode=speed -o "${seeds}/lz4"
  COMMAND ${nvcc} -fatbin --compress-mode=size -o "${seeds}/zstd"
  COMMAND ${nvcc} -c -rdc=true -o "${seeds}/object.o"
  COMMAND "${CMAKE_AR}" rc "${seeds}/archive.a" "${seeds}/object.o")
