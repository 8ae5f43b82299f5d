anywarp_compiler_layer(link SOURCES shared_object.cpp HIDES static_lld)
