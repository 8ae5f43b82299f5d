# Not a test: `./dev compat corpus` runs it on published binaries.
add_executable(corpus corpus.cpp shader_target.cpp)
target_include_directories(corpus PRIVATE ..)
target_link_libraries(corpus PRIVATE anywarp_device_vulkan anywarp_image anywarp_lower)
# It finds the compiler beside itself.
set_target_properties(corpus PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}")
