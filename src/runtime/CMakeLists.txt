
anywarp_layer(runtime
  SOURCES
    context.cpp event.cpp platform.cpp stream.cpp thread_state.cpp
    code/launch.cpp code/library.cpp code/module.cpp code/registry.cpp
    graph/capture.cpp graph/graph.cpp
    memory/allocation.cpp memory/array.cpp memory/transfer.cpp
  USES anywarp_compilation anywarp_device anywarp_image anywarp_ptx ${CMAKE_DL_LIBS})
