# Not a test: `./dev compat corpus` runs it on published binaries.
add_executable(corpus corpus.cpp)
target_link_libraries(corpus PRIVATE anywarp_compilation anywarp_image anywarp_lower)
