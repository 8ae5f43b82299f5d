# A simulator of AMD's GPUs, under the real ROCr. See docs/simulator.md.
set(folder "${PROJECT_BINARY_DIR}/simulator")

add_subdirectory(processor)
add_subdirectory(checks)

add_library(simulator_machine OBJECT driver/machine.cpp)
target_include_directories(simulator_machine PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")

add_library(simulator_driver MODULE
  driver/allocation.cpp driver/aql_queue.cpp driver/card.cpp driver/drm.cpp driver/events.cpp
  driver/failure.cpp driver/ioctls.cpp driver/packets.cpp driver/process.cpp driver/queue.cpp
  driver/scheduler.cpp driver/sdma_queue.cpp)
target_compile_options(simulator_driver PRIVATE -O1)
target_link_libraries(simulator_driver PRIVATE
  rocr_headers simulator_machine simulator_processor Threads::Threads)
# It shares no symbol with the program, which may have an LLVM and a libstdc++ of its own.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: simulator_*; local: *; };\n")
target_link_options(simulator_driver PRIVATE ${ANYWARP_SELF_CONTAINED}
  "LINKER:--no-undefined,--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map")
set_target_properties(simulator_driver PROPERTIES OUTPUT_NAME simulator)

add_library(simulator_shim MODULE driver/shim.c)
target_link_libraries(simulator_shim PRIVATE ${CMAKE_DL_LIBS})
# Every process under the simulator loads it, whether it is built with a sanitizer or not.
target_compile_options(simulator_shim PRIVATE -fno-sanitize=all)
target_link_options(simulator_shim PRIVATE -fno-sanitize=all LINKER:--as-needed)

add_executable(simulate driver/simulate.cpp driver/topology.cpp)
target_link_libraries(simulate PRIVATE simulator_machine)
target_link_options(simulate PRIVATE ${ANYWARP_SELF_CONTAINED})

set_target_properties(simulate simulator_driver simulator_shim PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${folder}" LIBRARY_OUTPUT_DIRECTORY "${folder}")
add_custom_target(simulator DEPENDS simulate simulator_driver simulator_shim)
add_dependencies(tests simulator)

add_executable(simulated_driver_test driver_test/client.cpp driver_test/driver_test.cpp)
anywarp_test_executable(simulated_driver_test
  rocr_headers "${ANYWARP_ROCM_ROOT}/lib/libhsa-runtime64.so")
target_include_directories(simulated_driver_test PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(simulated_driver_test PRIVATE
  "KERNEL_FOLDER=\"${CMAKE_CURRENT_BINARY_DIR}\"")
foreach(target IN LISTS ANYWARP_AMD_TARGETS)
  anywarp_amd_kernels(kernels-${target}.co driver_test/kernels.cl ${target})
  target_sources(simulated_driver_test PRIVATE kernels-${target}.co)
  if(NOT ANYWARP_SANITIZERS)
    add_test(NAME simulated_driver_${target}
      COMMAND simulate --cards 2 ${target} $<TARGET_FILE:simulated_driver_test>)
    set_tests_properties(simulated_driver_${target} PROPERTIES
      ENVIRONMENT EXPECTED_TARGET=${target})
  endif()
endforeach()
