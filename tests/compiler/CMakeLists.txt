# LIT_FILTER=REGEX picks files by their paths.
find_program(ANYWARP_LIT lit REQUIRED)
find_program(ANYWARP_FILECHECK FileCheck HINTS "$ENV{CONDA_PREFIX}/libexec/llvm" REQUIRED)
cmake_path(GET ANYWARP_FILECHECK PARENT_PATH llvm_tools)

add_test(NAME compiler COMMAND "${ANYWARP_LIT}" --verbose --workers=1 "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(compiler PROPERTIES ENVIRONMENT
  "ANYWARP_COMPILE=$<TARGET_FILE:anywarp-compile>;LLVM_TOOLS=${llvm_tools};\
OUTPUT_FOLDER=${CMAKE_CURRENT_BINARY_DIR}")
