anywarp_layer(check
  SOURCES block_checker.cpp block_reports.cpp divergence.cpp findings.cpp host_stack.cpp memory_map.cpp
          shared_history.cpp thread_order.cpp
  USES anywarp_compilation)
