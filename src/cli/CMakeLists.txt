# A test links the command again, from another folder.
set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)
find_package(nlohmann_json 3 REQUIRED)
find_package(CLI11 2.7 REQUIRED)

# CLI11 is slow to compile, so a change to a command should not compile it again.
add_library(anywarp_command_line OBJECT command_line.cpp)
anywarp_expose_headers(anywarp_command_line PRIVATE)
target_link_libraries(anywarp_command_line PRIVATE anywarp_support CLI11::CLI11)
target_compile_options(anywarp_command_line PRIVATE -Os -g0)
target_compile_definitions(anywarp_command_line PRIVATE "ANYWARP_VERSION=\"${PROJECT_VERSION}\"")

add_executable(anywarp
  accommodations.cpp cache_command.cpp doctor_command.cpp env_command.cpp inspect_command.cpp
  launch.cpp main.cpp options.cpp precompile_command.cpp profile_table.cpp progress_bar.cpp
  source_program.cpp supervisor.cpp trace_file.cpp)
anywarp_expose_headers(anywarp PRIVATE)
target_link_libraries(anywarp PRIVATE anywarp_command_line
  anywarp_compilation anywarp_device anywarp_device_host anywarp_inspect nlohmann_json::nlohmann_json)
anywarp_reuse_precompiled(anywarp anywarp_support)
target_link_options(anywarp PRIVATE ${ANYWARP_SELF_CONTAINED})
target_compile_definitions(anywarp PRIVATE "ANYWARP_VERSION=\"${PROJECT_VERSION}\"")
set_target_properties(anywarp PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_BIN_DIR}")
add_dependencies(anywarp anywarp_loader anywarp-nvcc anywarp-probe anywarp-trial)

# Where `anywarp run FILE.cu` finds the nvcc that it was built with. It is not installed.
file(MAKE_DIRECTORY "${ANYWARP_LIB_DIR}")
file(CREATE_LINK "${ANYWARP_CUDA13_ROOT}/bin/nvcc" "${ANYWARP_LIB_DIR}/nvcc" SYMBOLIC)

# It goes on Python's path as a wheel, which pip does not take for an installed package.
file(GLOB_RECURSE plugin CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/vllm" vllm/*)
list(TRANSFORM plugin PREPEND vllm/ OUTPUT_VARIABLE plugin_sources)
set(wheel "${ANYWARP_LIB_DIR}/anywarp_vllm-1-py3-none-any.whl")
add_custom_command(OUTPUT "${wheel}"
  COMMAND "${CMAKE_COMMAND}" -E tar cf "${wheel}" --format=zip ${plugin}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/vllm"
  DEPENDS ${plugin_sources}
  VERBATIM)
add_custom_target(anywarp_vllm_plugin DEPENDS "${wheel}")
add_dependencies(anywarp anywarp_vllm_plugin)

# What `anywarp env create` needs.
configure_file("${ANYWARP_INSTALLER_ROOT}/bin/micromamba" "${ANYWARP_LIB_DIR}/micromamba" COPYONLY)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/environments/clients" "${ANYWARP_LIB_DIR}/clients" SYMBOLIC)

add_executable(anywarp-trial trial/main.cpp)
target_include_directories(anywarp-trial SYSTEM PRIVATE "${ANYWARP_CUDA13_INCLUDE}")
target_link_libraries(anywarp-trial PRIVATE ${CMAKE_DL_LIBS})
target_link_options(anywarp-trial PRIVATE ${ANYWARP_SELF_CONTAINED})
set_target_properties(anywarp-trial PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}")
