anywarp_layer(compilation
  SOURCES background_thread.cpp compiler_process.cpp detached_process.cpp drafts.cpp finisher.cpp
          kernel_cache.cpp kernel_compiler.cpp kernel_order.cpp progress.cpp specializer.cpp
          steady_launches.cpp worker_process.cpp
  USES anywarp_protocol static_xxhash)
