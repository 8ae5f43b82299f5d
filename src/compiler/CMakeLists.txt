include("${PROJECT_SOURCE_DIR}/cmake/llvm.cmake")

# Compiling kernels spends its time inside LLVM, so our part is built for a quick build.
add_compile_options(-O1)

add_subdirectory(ir)

# Like anywarp_layer, for code that sees LLVM.
function(anywarp_compiler_layer name)
  anywarp_layer(${name} OWN_OPTIONS ${ARGN})
  target_link_libraries(anywarp_${name} PUBLIC anywarp_ir)
  anywarp_reuse_precompiled(anywarp_${name} anywarp_ir)
endfunction()

add_subdirectory(lower)
add_subdirectory(passes)
add_subdirectory(check)
add_subdirectory(gpu)
add_subdirectory(link)
add_subdirectory(cpu)
add_subdirectory(spirv)
add_subdirectory(amdgpu)

anywarp_compiler_layer(compiler
  SOURCES compile.cpp locate.cpp run_passes.cpp
  USES anywarp_lower anywarp_cpu_backend anywarp_spirv_backend anywarp_amdgpu_backend)

add_executable(anywarp-compile main.cpp)
target_link_libraries(anywarp-compile PRIVATE anywarp_compilation anywarp_compiler)
anywarp_reuse_precompiled(anywarp-compile anywarp_ir)
# The kernel cache knows a build by this hash.
target_link_options(anywarp-compile PRIVATE LINKER:--build-id=sha1 ${ANYWARP_SELF_CONTAINED})
set_target_properties(anywarp-compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_LIB_DIR}")
