find_package(LLVM 22.1 REQUIRED CONFIG)

# Compiling kernels spends its time inside LLVM, so our part is built for a quick build.
add_compile_options(-O1)

add_subdirectory(ir)

# Like anywarp_layer, for code that sees LLVM.
function(anywarp_compiler_layer name)
  anywarp_layer(${name} ${ARGN})
  target_link_libraries(anywarp_${name} PUBLIC anywarp_ir)
  target_precompile_headers(anywarp_${name} REUSE_FROM anywarp_ir)
endfunction()

add_subdirectory(lower)
add_subdirectory(passes)
add_subdirectory(cpu)
