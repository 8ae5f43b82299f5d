anywarp_layer(support OWN_OPTIONS
  SOURCES bytes.cpp client_watch.cpp demangle.cpp error.cpp file.cpp format.cpp journal.cpp log.cpp
          parallel.cpp settings.cpp subprocess.cpp variables.cpp
  USES Threads::Threads)
anywarp_precompile(anywarp_support ${ANYWARP_STANDARD_HEADERS})
