if(ANYWARP_HAS_COLLECTIVES)
  anywarp_test(nccl
    SOURCES collectives_test.cpp communicators_test.cpp failures_test.cpp ranks.cpp
    USES anywarp_nccl anywarp_cudart13)
  add_executable(nccl_peer peer.cpp)
  target_link_libraries(nccl_peer PRIVATE anywarp_nccl anywarp_cudart13)
  add_dependencies(nccl_test nccl_peer)
  target_compile_definitions(nccl_test PRIVATE PEER="$<TARGET_FILE:nccl_peer>")
  set_property(TEST nccl APPEND PROPERTY ENVIRONMENT ANYWARP_DEVICES=2 ANYWARP_NCCL_TIMEOUT=10)
endif()
