find_package(CLI11 2.7 REQUIRED)

# The launcher puts its folder on the program's PATH.
add_executable(anywarp_smi csv.cpp details.cpp fields.cpp main.cpp request.cpp snapshot.cpp table.cpp)
anywarp_expose_headers(anywarp_smi PRIVATE)
target_link_libraries(anywarp_smi PRIVATE anywarp_nvidia_ml anywarp_support CLI11::CLI11)
target_link_options(anywarp_smi PRIVATE ${ANYWARP_SELF_CONTAINED})
target_compile_definitions(anywarp_smi PRIVATE "ANYWARP_VERSION=\"${PROJECT_VERSION}\"")
# Nothing here needs speed, and CLI11 is slow to optimize.
target_compile_options(anywarp_smi PRIVATE -O0 -g0)
set_source_files_properties(request.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(anywarp_smi PROPERTIES
  OUTPUT_NAME nvidia-smi RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}/bin"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
