# What the compiler and the runtime agree on. Headers only.
add_library(anywarp_protocol INTERFACE)
anywarp_expose_headers(anywarp_protocol INTERFACE)
target_link_libraries(anywarp_protocol INTERFACE anywarp_support)
