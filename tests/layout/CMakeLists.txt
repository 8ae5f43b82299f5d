add_test(NAME layout COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/layout_test.py"
  "${PROJECT_BINARY_DIR}" ${ANYWARP_DRIVERS})
