# Static, so that it stays apart from any BLAS that the program has.
add_library(static_openblas STATIC IMPORTED GLOBAL)
set(openblas_script "${CMAKE_CURRENT_SOURCE_DIR}/host/openblas.ld")
set_target_properties(static_openblas PROPERTIES
  IMPORTED_LOCATION "${ANYWARP_MATH_ROOT}/lib/libopenblas.a"
  INTERFACE_INCLUDE_DIRECTORIES "${ANYWARP_MATH_ROOT}/include"
  INTERFACE_LINK_DEPENDS "${openblas_script}"
  INTERFACE_LINK_OPTIONS
    "LINKER:--wrap=getenv,--wrap=ilaenv_,--wrap=openblas_num_threads_env;LINKER:-T,${openblas_script}")

# anywarp_math_folder(TARGET FOLDER [GROUP]) adds the files in and below a folder. They are compiled
# as one unit, with any others of that group.
function(anywarp_math_folder target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  target_sources(${target} PRIVATE ${sources})
  set(group "${ARGN}")
  if(NOT group)
    cmake_path(GET folder FILENAME group)
  endif()
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

anywarp_layer(math OWN_OPTIONS
  SOURCES dispatch.cpp stream.cpp USES anywarp_runtime_headers anywarp_support)
anywarp_precompile(anywarp_math ${ANYWARP_STANDARD_HEADERS} <complex>)
set_source_files_properties(dispatch.cpp stream.cpp PROPERTIES UNITY_GROUP shared)
anywarp_math_folder(anywarp_math host shared)
anywarp_math_folder(anywarp_math kernels shared)
foreach(domain blas solver fft random sparse dnn)
  anywarp_math_folder(anywarp_math ${domain})
endforeach()
target_link_libraries(anywarp_math PRIVATE static_openblas ${CMAKE_DL_LIBS})

# oneDNN has no static build. Its copy finds the environment's libstdc++ beside itself.
set(onednn "${ANYWARP_LIB_DIR}/onednn")
add_custom_command(OUTPUT "${onednn}/libawnn.so.3"
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/dnn/host/make_private.py"
          "${ANYWARP_MATH_ROOT}/lib/libdnnl.so.3" "${onednn}/libawnn.so.3"
  COMMAND "${CMAKE_COMMAND}" -E copy "$ENV{CONDA_PREFIX}/lib/libstdc++.so.6"
          "$ENV{CONDA_PREFIX}/lib/libgcc_s.so.1" "${onednn}"
  DEPENDS dnn/host/make_private.py "${ANYWARP_MATH_ROOT}/lib/libdnnl.so.3"
  VERBATIM)
target_sources(anywarp_math PRIVATE "${onednn}/libawnn.so.3")

# DOMAIN/kernels/NAME.cu becomes DOMAIN/NAME.ptx, which DOMAIN/kernels/NAME.cpp embeds and launches.
file(GLOB kernels CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     kernels/*.cu */kernels/*.cu)
file(GLOB kernel_headers CONFIGURE_DEPENDS element_type.h lanewise.h kernels/*.cuh
     kernels/*parameters.h blas/kernels/*.cuh blas/kernels/parameters.h blas/kinds.h blas/scaling.h
     solver/lanewise/*.h)
file(RELATIVE_PATH source_root "${CMAKE_CURRENT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/src")
foreach(source IN LISTS kernels)
  string(REGEX REPLACE "kernels/(.*)cu$" "\\1ptx" ptx ${source})
  cmake_path(GET ptx PARENT_PATH domain)
  set(own_headers "")
  if(domain)
    file(GLOB own_headers CONFIGURE_DEPENDS ${domain}/kernels/*.cuh ${domain}/kernels/*parameters.h
         ${domain}/portable/*.h)
  endif()
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${domain}")
  anywarp_nvcc(${ptx} SOURCES ${source} DEPENDS ${kernel_headers} ${own_headers}
    OPTIONS -ptx -arch=compute_80 --expt-relaxed-constexpr -I "${source_root}")
  target_sources(anywarp_math PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${ptx}")
endforeach()
target_compile_options(anywarp_math PRIVATE
  "--embed-dir=${CMAKE_CURRENT_BINARY_DIR}" -Wno-c23-extensions)

file(GLOB sobol_table "${ANYWARP_MATH_ROOT}/lib/python3*/site-packages/scipy/stats/_sobol_*.npz")
add_custom_command(OUTPUT sobol_seeds.inc
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/random/host/read_sobol_seeds.py"
          "${sobol_table}" sobol_seeds.inc
  DEPENDS random/host/read_sobol_seeds.py
  VERBATIM)
target_sources(anywarp_math PRIVATE sobol_seeds.inc)
target_include_directories(anywarp_math SYSTEM PRIVATE
  "${CMAKE_CURRENT_BINARY_DIR}" "${ANYWARP_MATH_ROOT}/include/gemmi/third_party")

# As BLAS does, a product of complex numbers does not try to recover an infinity from a NaN.
target_compile_options(anywarp_math PRIVATE -fcx-fortran-rules -fno-math-errno)
