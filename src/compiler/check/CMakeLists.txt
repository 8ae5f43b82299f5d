anywarp_compiler_layer(check_passes
  SOURCES insert_checks.cpp origins.cpp sites.cpp watch_locals.cpp)
