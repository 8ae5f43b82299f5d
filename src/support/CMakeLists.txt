anywarp_layer(support
  SOURCES bytes.cpp demangle.cpp error.cpp file.cpp format.cpp log.cpp settings.cpp
  USES Threads::Threads)
