# find_package(anywarp) has ctest run the executables that are defined after it under anywarp.
get_filename_component(ANYWARP_EXECUTABLE "${CMAKE_CURRENT_LIST_DIR}/../../../bin/anywarp" ABSOLUTE)

if(CMAKE_VERSION VERSION_LESS 3.29)
  set(CMAKE_CROSSCOMPILING_EMULATOR "${ANYWARP_EXECUTABLE}" run --)
else()
  set(CMAKE_TEST_LAUNCHER "${ANYWARP_EXECUTABLE}" run --)
endif()
