anywarp_layer(support
  SOURCES bytes.cpp error.cpp format.cpp log.cpp settings.cpp
  USES Threads::Threads)
