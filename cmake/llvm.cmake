# The parts of LLVM and lld that the compiler uses.
include("${CMAKE_CURRENT_LIST_DIR}/llvm_libraries.cmake")

llvm_map_components_to_libnames(components
  ${LLVM_NATIVE_ARCH}CodeGen ${LLVM_NATIVE_ARCH}AsmParser AMDGPUCodeGen AsmParser Linker Passes Symbolize)
add_library(static_llvm INTERFACE)
target_link_libraries(static_llvm INTERFACE ${components})

# lld's own package would bring the shared LLVM.
find_library(ANYWARP_lldELF_LIBRARY liblldELF.a REQUIRED)
find_library(ANYWARP_lldCommon_LIBRARY liblldCommon.a REQUIRED)
add_library(static_lld INTERFACE)
target_link_libraries(static_lld INTERFACE
  "${ANYWARP_lldELF_LIBRARY}" "${ANYWARP_lldCommon_LIBRARY}" LLVMDTLTO LLVMLTO LLVMOption static_llvm)

# It starts every target that LLVM has. The others get a call that does nothing the second time.
list(REMOVE_ITEM LLVM_TARGETS_TO_BUILD ${LLVM_NATIVE_ARCH})
foreach(target IN LISTS LLVM_TARGETS_TO_BUILD)
  set(parts Target TargetInfo TargetMC AsmPrinter AsmParser)
  if(target STREQUAL AMDGPU)
    set(parts AsmParser)
  endif()
  foreach(part IN LISTS parts)
    target_link_options(static_lld INTERFACE
      "LINKER:--defsym=LLVMInitialize${target}${part}=LLVMInitialize${LLVM_NATIVE_ARCH}TargetInfo")
  endforeach()
endforeach()
