// Shader IR to SPIR-V, one instruction at a time.
#pragma once

#include "compiler/spirv/emit/module_writer.h"
#include "compiler/spirv/lower/structurize.h"

namespace anywarp::compiler::spirv {

/// What a shader needs beside its code.
struct ShaderShape {
  Workgroup workgroup;
  uint32_t pushWords = 0;
  uint32_t scratchBytes = 0;
  uint32_t localBytes = 0;
  bool flushesFloats = false;
  bool keepsLoops = false;  // the driver is asked to unroll none
};

class Emitter {
 public:
  Emitter(const Traits& traits, const ShaderShape& shape) : traits_(traits), shape_(shape) {}

  /// Call it once.
  std::string emit(const llvm::Function& kernel, const Constructs& constructs);

 private:
  // emit.cpp
  void declareModes();
  Id typeOf(llvm::Type* type);
  Id integerType(unsigned width);
  Id idOf(const llvm::Value* value);
  Id constantOf(const llvm::Constant& constant);
  Id number(unsigned width, uint64_t value);
  Id labelOf(const llvm::BasicBlock* block);
  Id emitInstruction(const llvm::Instruction& instruction);
  void emitBranch(const llvm::Instruction& end, const Constructs& constructs);
  Id emitCall(const llvm::CallInst& call);
  Id emitBuiltIn(spv::BuiltIn which, uint32_t component);

  // emit_arithmetic.cpp. An integer of an odd width lies in a wider one, with zeros above it.
  unsigned widthOf(llvm::Type* type) const;
  Id integerOperand(const llvm::Value* value, bool isSigned);
  Id integerResult(Id id, unsigned width);
  Id resize(Id id, unsigned from, unsigned to, bool isSigned);
  Id uncontracted(Id id);
  Id emitBinary(const llvm::Instruction& operation);
  Id emitComparison(const llvm::CmpInst& comparison);
  Id emitCast(const llvm::CastInst& cast);

  // emit_memory.cpp
  Id emitAccess(const llvm::Instruction& access);
  Id emitPlainAccess(const llvm::Instruction& access, Id pointer);
  Id emitAtomicUpdate(const llvm::AtomicRMWInst& change, Id pointer);
  void requireBufferAccess(llvm::Type* type);
  Id pointerIntoBlock(const llvm::Value* pointer, llvm::Type* type, bool readOnly);
  Id pointerFor(const llvm::Value* pointer, llvm::Type* type);
  Id workgroupArray(llvm::Type* type);
  Id emitPushConstant(uint32_t index);

  // emit_matrices.cpp
  Id elementOf(const llvm::TargetExtType& matrix);
  Id matrixType(const llvm::TargetExtType& type);
  Id emitTileAccess(const llvm::CallInst& access);
  /// A product, or zeros.
  Id emitTile(const llvm::CallInst& call);

  const Traits& traits_;
  const ShaderShape& shape_;
  const llvm::DataLayout* layout_ = nullptr;
  ModuleWriter out_;
  llvm::DenseMap<const llvm::Value*, Id> ids_;
  llvm::DenseMap<llvm::Type*, Id> workgroupArrays_;
  std::map<std::pair<Id, bool>, Id> bufferBlocks_;  // by the element, and whether it is read-only
  std::map<spv::BuiltIn, Id> builtIns_;
  std::vector<std::pair<size_t, const llvm::Value*>> phiOperands_;
  Id pushConstants_ = 0;
  Id localArray_ = 0;
};

}  // namespace anywarp::compiler::spirv
