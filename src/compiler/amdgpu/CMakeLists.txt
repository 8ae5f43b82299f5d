anywarp_compiler_layer(amdgpu_backend
  SOURCES
    accesses.cpp
    backend.cpp
    calls.cpp
    launch_words.cpp
    lone_passes.cpp
    machine.cpp
    native_operations.cpp
    pair_halves.cpp
    shuffles.cpp
    synchronizations.cpp
    waves.cpp
  USES anywarp_gpu_passes anywarp_link)
anywarp_back_end(anywarp_amdgpu_backend)
