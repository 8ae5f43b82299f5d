# In Python, with NumPy as the oracle. They call the libraries as their headers declare them.
set(python "$ENV{CONDA_PREFIX}/../math-tests/bin/python")
set(variables
  "LIBRARY_FOLDER=${ANYWARP_LIB_DIR}" "ANYWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache"
  "CC=${CMAKE_C_COMPILER}" "PYTHONPATH=${PROJECT_SOURCE_DIR}/src/api/generator"
  "HEADER_FOLDERS=${ANYWARP_MATH_ROOT}/targets/x86_64-linux/include:${ANYWARP_MATH_ROOT}/include:${ANYWARP_CUDA13_INCLUDE}"
  ANYWARP_THREADS=3 OPENBLAS_NUM_THREADS=1)
if(ANYWARP_SANITIZERS)
  list(APPEND variables "LD_PRELOAD=${ANYWARP_SANITIZER_RUNTIME}" ASAN_OPTIONS=detect_leaks=0)
endif()

set(math_test_command "${CMAKE_COMMAND}" -E env ${variables} "${python}" -B)
set(math_test_command ${math_test_command} PARENT_SCOPE)

file(GLOB files CONFIGURE_DEPENDS *_test.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM stem)
  string(REGEX REPLACE "(.*)_test" "math_\\1" name ${stem})
  set(when "")
  if(name STREQUAL math_deterministic)  # it runs all the others twice
    set(when CONFIGURATIONS long)
  endif()
  add_test(NAME ${name} ${when} COMMAND ${math_test_command} "${file}")
endforeach()
