anywarp_layer(ir OWN_OPTIONS
  SOURCES
    expression.cpp
    llvm_passes.cpp
    operation.cpp
    pipeline.cpp
    results.cpp
    rewrite.cpp
    thread_ir.cpp
    validate.cpp
    matrix/lanes.cpp
    matrix/product.cpp
    matrix/row_load.cpp
    matrix/split_factors.cpp
    numeric/approximations.cpp
    numeric/dot_product.cpp
    numeric/formats.cpp
    numeric/rounding.cpp
  USES anywarp_protocol static_llvm)
target_include_directories(anywarp_ir SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
anywarp_precompile(anywarp_ir llvm.h)
