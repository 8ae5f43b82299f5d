# anywarp_driver_table(TARGET NAME...) makes an object that defines drivers() as those named, each
# from the target anywarp_device_NAME. Whoever links it can include none of them.
function(anywarp_driver_table target)
  list(TRANSFORM ARGN REPLACE ".+" "ANYWARP_DRIVER(\\0)" OUTPUT_VARIABLE rows)
  list(JOIN rows " " rows)
  list(TRANSFORM ARGN PREPEND anywarp_device_ OUTPUT_VARIABLE back_ends)
  add_library(${target} OBJECT "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/drivers.cpp")
  anywarp_expose_headers(${target} PRIVATE device/registry)
  target_compile_definitions(${target} PRIVATE "ANYWARP_DRIVERS=${rows}")
  target_link_libraries(${target} PRIVATE anywarp_device_interface ${back_ends})
endfunction()

anywarp_driver_table(anywarp_driver_table ${ANYWARP_DRIVERS})

# What the runtime and the command link.
anywarp_layer(device
  SOURCES choice.cpp listing.cpp request.cpp
  USES anywarp_device_interface
  HIDES anywarp_driver_table)

add_executable(anywarp-probe probe_main.cpp)
target_link_libraries(anywarp-probe PRIVATE anywarp_device anywarp_device_gpu)
anywarp_reuse_precompiled(anywarp-probe anywarp_support)
target_link_options(anywarp-probe PRIVATE ${ANYWARP_SELF_CONTAINED})
set_target_properties(anywarp-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}")
