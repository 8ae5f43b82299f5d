# anywarp_nvcc(OUTPUT SOURCES files... [CUDA 12|13] [OPTIONS flags...] [DEPENDS files...]) builds a
# file in the current build folder with stock nvcc, as a user would. CMake's own CUDA language
# allows only one toolkit. A target must depend on the output.
function(anywarp_nvcc output)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CUDA" "SOURCES;OPTIONS;DEPENDS")
  if(NOT arg_CUDA)
    set(arg_CUDA 13)
  endif()
  set(tools "${ANYWARP_CUDA${arg_CUDA}_ROOT}/bin")
  # nvcc passes paths through a shell, so it gets relative ones.
  set(sources "")
  foreach(source IN LISTS arg_SOURCES)
    file(RELATIVE_PATH source "${CMAKE_CURRENT_BINARY_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/${source}")
    list(APPEND sources "${source}")
  endforeach()
  add_custom_command(
    OUTPUT ${output}
    COMMAND "${tools}/nvcc" -ccbin "${tools}/x86_64-conda-linux-gnu-g++" -std=c++20
            -Werror all-warnings -Wno-deprecated-gpu-targets ${sources} ${arg_OPTIONS} -o ${output}
    DEPENDS ${arg_SOURCES} ${arg_DEPENDS}
    COMMENT "Building ${output} with CUDA ${arg_CUDA}'s nvcc"
    VERBATIM)
endfunction()
