# Whole programs, built by stock nvcc and run under the anywarp command.
set(programs "")

macro(program name)
  anywarp_nvcc(${name} ${ARGN} DEPENDS cuda/check.cuh cuda/tour_scale.cu)
  list(APPEND programs ${name})
endmacro()

foreach(cuda 12 13)
  foreach(runtime static shared)
    program(tour_${cuda}_${runtime} CUDA ${cuda} SOURCES cuda/tour.cu OPTIONS -cudart ${runtime})
    program(tour_${cuda}_${runtime}_rdc CUDA ${cuda} SOURCES cuda/tour.cu cuda/tour_scale.cu
      OPTIONS -cudart ${runtime} -rdc=true)
  endforeach()
  program(nested_launches_${cuda} CUDA ${cuda} SOURCES cuda/nested_launches.cu
    OPTIONS -arch=sm_80 -rdc=true)
  program(skipped_${cuda} CUDA ${cuda} SOURCES cuda/skipped.cu
    OPTIONS -gencode arch=compute_90a,code=compute_90a)
endforeach()
program(tour_debug SOURCES cuda/tour.cu OPTIONS -G -default-stream per-thread)
foreach(sanitizer address thread)
  program(tour_${sanitizer} SOURCES cuda/tour.cu OPTIONS -Xcompiler -fsanitize=${sanitizer})
endforeach()
program(plugin.so SOURCES cuda/plugin.cu OPTIONS -shared -Xcompiler -fPIC)
program(crowded SOURCES cuda/crowded.cu)
program(occupancy SOURCES cuda/occupancy.cu)
program(stubs SOURCES cuda/stubs.cu
  OPTIONS -gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=sm_86
          -gencode arch=compute_90,code=sm_90 -gencode arch=compute_120,code=compute_120)
program(progress SOURCES cuda/progress.cu)
program(locks SOURCES cuda/locks.cu OPTIONS -arch=sm_80)
program(textures SOURCES cuda/textures.cu OPTIONS --extended-lambda)
program(filters SOURCES cuda/filters.cu)
program(drafts SOURCES cuda/drafts.cu)
program(specialized SOURCES cuda/specialized.cu)
program(mistakes SOURCES cuda/mistakes.cu OPTIONS -gencode arch=compute_90a,code=compute_90a)
program(mistakes_with_driver SOURCES cuda/mistakes.cu OPTIONS -Xlinker --no-as-needed -lcuda)
program(mistakes_without_ptx SOURCES cuda/mistakes.cu OPTIONS -gencode arch=compute_80,code=sm_80)

program(planted SOURCES cuda/planted.cu OPTIONS -arch=sm_80 -lineinfo -Xcompiler -g1)
program(planted_debug SOURCES cuda/planted.cu OPTIONS -arch=sm_80 -G)
program(innocent SOURCES cuda/innocent.cu OPTIONS -arch=sm_80 -lineinfo)
program(innocent_debug SOURCES cuda/innocent.cu
  OPTIONS -arch=sm_80 -G -Xptxas -suppress-stack-size-warning)
program(thrust SOURCES cuda/thrust.cu OPTIONS -arch=compute_80 -lineinfo)
program(transform SOURCES cuda/transform.cu OPTIONS -arch=compute_120)
program(clusters SOURCES cuda/clusters.cu OPTIONS -arch=compute_90 -lineinfo)
program(card SOURCES cuda/card.cu OPTIONS -arch=sm_80 -std=c++20 -lcuda)
program(unordered SOURCES cuda/unordered.cu OPTIONS -arch=sm_80)
program(graphics SOURCES cuda/graphics.cu)
program(graphics_shared SOURCES cuda/graphics.cu OPTIONS -cudart shared)

add_custom_target(test_programs DEPENDS ${programs})
add_dependencies(tests test_programs bench examples)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(name bad_input cache capability check clients command deterministic doctor drafts env
        inspect newer_targets nvcc profile programs resources specializing stripped)
  add_test(NAME programs_${name}
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(programs_${name} PROPERTIES ENVIRONMENT
    "BUILD_FOLDER=${PROJECT_BINARY_DIR};SANITIZER_RUNTIME=${ANYWARP_SANITIZER_RUNTIME}")
endforeach()

# The finisher takes only idle time.
set_tests_properties(programs_drafts programs_specializing PROPERTIES RUN_SERIAL ON)

add_test(NAME bench_results
  COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/bench/compare.py"
          --build "${PROJECT_BINARY_DIR}" --peers none --rounds 0)
add_test(NAME bench_checked
  COMMAND anywarp run --check -- "${Python3_EXECUTABLE}" -B "${PROJECT_SOURCE_DIR}/bench/compare.py"
          --build "${PROJECT_BINARY_DIR}" --peers none --rounds 0
  CONFIGURATIONS long)
set_tests_properties(bench_checked PROPERTIES
  ENVIRONMENT "ANYWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache" TIMEOUT 1800)
set_tests_properties(bench_results PROPERTIES
  ENVIRONMENT "ANYWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;ANYWARP_ENGINE=warp")
