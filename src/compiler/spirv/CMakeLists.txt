find_path(ANYWARP_SPIRV_INCLUDE spirv/unified1/spirv.hpp REQUIRED)

anywarp_compiler_layer(spirv_backend
  SOURCES
    backend.cpp
    lone_passes.cpp
    shader_ir.cpp
    emit/emit.cpp
    emit/emit_arithmetic.cpp
    emit/emit_matrices.cpp
    emit/emit_memory.cpp
    emit/module_writer.cpp
    lower/arithmetic.cpp
    lower/atomics.cpp
    lower/clock.cpp
    lower/cooperative_matrices.cpp
    lower/exact_arithmetic.cpp
    lower/indices.cpp
    lower/launch_words.cpp
    lower/limit_size.cpp
    lower/merge_guarded_loads.cpp
    lower/narrow_barriers.cpp
    lower/native_operations.cpp
    lower/pack_halves.cpp
    lower/shared_memory.cpp
    lower/shuffle_runs.cpp
    lower/structurize.cpp
    lower/synchronizations.cpp
    quirks/lavapipe.cpp
  USES anywarp_gpu_passes)
anywarp_back_end(anywarp_spirv_backend)
target_include_directories(anywarp_spirv_backend SYSTEM PRIVATE "${ANYWARP_SPIRV_INCLUDE}")
