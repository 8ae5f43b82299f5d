anywarp_layer(compilation
  SOURCES compiler_process.cpp detached_process.cpp drafts.cpp finisher.cpp kernel_cache.cpp
          kernel_compiler.cpp progress.cpp worker_process.cpp
  USES anywarp_protocol static_xxhash)
