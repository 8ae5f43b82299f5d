anywarp_layer(ir SOURCES llvm_passes.cpp pipeline.cpp thread_ir.cpp verify.cpp USES anywarp_protocol static_llvm)
target_include_directories(anywarp_ir SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
anywarp_precompile(anywarp_ir llvm.h)
