add_executable(anywarp main.cpp accommodations.cpp launch.cpp options.cpp source_program.cpp)
anywarp_expose_headers(anywarp PRIVATE)
target_link_libraries(anywarp PRIVATE anywarp_device)
target_link_options(anywarp PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(anywarp PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_BIN_DIR}")
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS "ANYWARP_VERSION=\"${PROJECT_VERSION}\"")
set_source_files_properties(source_program.cpp PROPERTIES
  COMPILE_DEFINITIONS "ANYWARP_BUILD_TOOLS=\"${ANYWARP_CUDA13_ROOT}/bin\"")
add_dependencies(anywarp anywarp_loader)
add_dependencies(anywarp anywarp-probe)
