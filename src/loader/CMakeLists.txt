# Every child of a launched program loads this, so it links nothing, not even the C library.
add_compile_options(-fno-exceptions -fno-rtti -fno-stack-protector -fno-sanitize=all -U_FORTIFY_SOURCE)

# What `anywarp inspect` shares with it, so that the two agree.
anywarp_layer(elf OWN_OPTIONS
  SOURCES elf_file.cpp library_name.cpp runtime_linkage.cpp system_${CMAKE_SYSTEM_PROCESSOR}.cpp
          stripped/describe.cpp stripped/facts.cpp stripped/search.cpp)
configure_file(stripped/releases.txt "${ANYWARP_LIB_DIR}/static-runtimes.txt" COPYONLY)

add_executable(describe-runtime EXCLUDE_FROM_ALL stripped/describe_main.cpp)
target_link_libraries(describe-runtime PRIVATE anywarp_elf)

add_library(anywarp_loader MODULE
  audit.cpp device_file.cpp newest_runtime.cpp nvcc.cpp process.cpp redirection.cpp refusals.cpp
  static_runtime.cpp static_tls.cpp string_functions.cpp)
target_link_libraries(anywarp_loader PRIVATE anywarp_elf)
target_include_directories(anywarp_loader PRIVATE "${PROJECT_BINARY_DIR}/layers/protocol")
set_source_files_properties(string_functions.cpp PROPERTIES COMPILE_OPTIONS -fno-builtin)
target_link_options(anywarp_loader PRIVATE -nostdlib -fno-sanitize=all LINKER:-z,defs)
set_target_properties(anywarp_loader PROPERTIES
  OUTPUT_NAME anywarp-loader LIBRARY_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}")
