anywarp_nvcc(path_tracer SOURCES path_tracer.cu
  OPTIONS -O2 "-I${ANYWARP_CUDA13_ROOT}/include" "-L${ANYWARP_CUDA13_ROOT}/lib" -l:libpng16.a -l:libz.a)
add_custom_target(examples DEPENDS path_tracer)
