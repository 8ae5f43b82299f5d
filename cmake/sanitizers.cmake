set(ANYWARP_SANITIZERS "" CACHE STRING "What to pass to -fsanitize=")

if(ANYWARP_SANITIZERS)
  # The runtime is shared, so that tests can preload it into programs that nvcc built.
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-resource-dir
    OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[at]" initial "${ANYWARP_SANITIZERS}")
  set(ANYWARP_SANITIZER_RUNTIME
    "${resources}/lib/linux/libclang_rt.${initial}san-${CMAKE_SYSTEM_PROCESSOR}.so")
  # ThreadSanitizer's only starts in time if the C++ library is there too, even in a C program.
  string(APPEND ANYWARP_SANITIZER_RUNTIME ":$ENV{CONDA_PREFIX}/lib/libstdc++.so.6")
  # LLVM's library has no type information for the vptr check.
  add_compile_options(
    -fsanitize=${ANYWARP_SANITIZERS} -fno-sanitize=vptr -fno-sanitize-recover=all -O1
    -Wno-pass-failed)  # instrumented loops cannot be vectorized
  add_link_options(-fsanitize=${ANYWARP_SANITIZERS} -shared-libsan "LINKER:-rpath,${resources}/lib/linux")
endif()
