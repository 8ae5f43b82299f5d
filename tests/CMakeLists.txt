find_package(GTest REQUIRED)

# Everything that ctest needs built.
add_custom_target(tests)

# Tests are many and run briefly: compile time counts for more than their speed.
add_compile_options(-O0)

add_library(test_main STATIC main.cpp)
target_link_libraries(test_main PUBLIC GTest::gtest GTest::gmock)
target_include_directories(test_main PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
anywarp_precompile(test_main <gmock/gmock.h> <gtest/gtest.h> ${ANYWARP_STANDARD_HEADERS})

# anywarp_test_executable(TARGET USES...) makes a program of tests out of an executable.
function(anywarp_test_executable target)
  target_link_libraries(${target} PRIVATE test_main ${ARGN})
  anywarp_reuse_precompiled(${target} test_main)
  add_dependencies(tests ${target})
endfunction()

# anywarp_test(NAME SOURCES files... [USES targets...]) defines NAME_test and registers it.
function(anywarp_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name}_test ${arg_SOURCES})
  anywarp_test_executable(${name}_test ${arg_USES})
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "ANYWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
endfunction()

add_subdirectory(layout)
add_subdirectory(support)
add_subdirectory(ptx)
add_subdirectory(compiler)
add_subdirectory(image)
add_subdirectory(device)
add_subdirectory(instructions)
add_subdirectory(engines)
add_subdirectory(random_cuda)
add_subdirectory(runtime)
add_subdirectory(api)
add_subdirectory(math)
add_subdirectory(conformance)
add_subdirectory(programs)
add_subdirectory(nccl)
add_subdirectory(package)
add_subdirectory(gpu)
add_subdirectory(vulkan)
add_subdirectory(simulator)
add_subdirectory(amd)
add_subdirectory(corpus)
add_subdirectory(fuzz)
