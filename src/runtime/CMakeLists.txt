
anywarp_layer(runtime
  SOURCES
    busy_queues.cpp context.cpp event.cpp held_calls.cpp identity.cpp interprocess_event.cpp
    platform.cpp process_file.cpp skipped_launches.cpp stream.cpp thread_state.cpp
    code/capability.cpp code/device_functions.cpp code/launch.cpp code/library.cpp code/module.cpp
    code/module_host.cpp code/registry.cpp code/stub.cpp code/client_needs.cpp code/cluster.cpp
    graph/capture.cpp graph/dot.cpp graph/executable.cpp graph/graph.cpp graph/graph_memory.cpp
    graph/plan.cpp
    memory/allocation.cpp memory/array.cpp memory/checking.cpp memory/interprocess.cpp memory/mapping.cpp
    memory/advice.cpp memory/pool.cpp memory/texture.cpp memory/transfer.cpp
  USES anywarp_check anywarp_compilation anywarp_device anywarp_image anywarp_ptx ${CMAKE_DL_LIBS})

# The math libraries and NCCL are shared objects apart from the runtime's, and take its headers alone.
add_library(anywarp_runtime_headers INTERFACE)
target_include_directories(anywarp_runtime_headers INTERFACE
  "$<TARGET_PROPERTY:anywarp_runtime,INTERFACE_INCLUDE_DIRECTORIES>")
