anywarp_layer(collectives_common SOURCES network.cpp protocol.cpp staging.cpp
  USES anywarp_compilation)
anywarp_layer(collectives SOURCES communicator.cpp exchange.cpp rendezvous.cpp
  USES anywarp_collectives_common anywarp_runtime_headers)

# Only the parts of UCC and UCX that work on the host's memory. Each finds its modules beside itself.
set(engine "${ANYWARP_LIB_DIR}/ucc")
set(parts libucc.so.1 libucm.so.0 libucp.so.0 libucs.so.0 libuct.so.0)
foreach(module cl_basic ec_cpu mc_cpu tl_self tl_ucp)
  list(APPEND parts ucc/libucc_${module}.so)
endforeach()
foreach(part IN LISTS parts)
  add_custom_command(OUTPUT "${engine}/${part}"
    COMMAND "${CMAKE_COMMAND}" -E copy "${ANYWARP_COLLECTIVES_ROOT}/lib/${part}" "${engine}/${part}"
    DEPENDS "${ANYWARP_COLLECTIVES_ROOT}/lib/${part}"
    VERBATIM)
endforeach()
list(TRANSFORM parts PREPEND "${engine}/")
add_custom_target(anywarp_ucc DEPENDS ${parts})

add_executable(anywarp-collectives
  worker/arithmetic.cpp worker/hub.cpp worker/main.cpp worker/rank.cpp worker/team.cpp
  worker/watchdog.cpp)
add_dependencies(anywarp-collectives anywarp_ucc)
target_include_directories(anywarp-collectives SYSTEM PRIVATE "${ANYWARP_COLLECTIVES_ROOT}/include")
target_link_libraries(anywarp-collectives PRIVATE anywarp_collectives_common
  "${ANYWARP_COLLECTIVES_ROOT}/lib/libucc.so.1" "${ANYWARP_COLLECTIVES_ROOT}/lib/libucs.so.0"
  ${CMAKE_DL_LIBS})
target_link_options(anywarp-collectives PRIVATE ${ANYWARP_SELF_CONTAINED})
target_compile_options(anywarp-collectives PRIVATE -mf16c)
set_target_properties(anywarp-collectives PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}" BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/ucc")
