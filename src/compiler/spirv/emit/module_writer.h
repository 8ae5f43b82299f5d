#pragma once

#include <map>
#include <set>

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

using Id = uint32_t;
using Words = llvm::SmallVector<uint32_t, 8>;

/// The binary form of a SPIR-V 1.6 module with one function, a compute shader named "main".
class ModuleWriter {
 public:
  ModuleWriter();

  Id newId() { return nextId_++; }
  Id glslFunctions() const { return glslFunctions_; }

  void require(spv::Capability capability) { capabilities_.insert(capability); }
  void require(std::string_view extension) { extensions_.insert(extension); }
  void executionMode(spv::ExecutionMode mode, llvm::ArrayRef<uint32_t> operands = {});
  void decorate(Id target, spv::Decoration decoration, llvm::ArrayRef<uint32_t> operands = {});

  /// Equal types and constants are declared once.
  Id type(spv::Op op, llvm::ArrayRef<uint32_t> operands = {});
  Id constant(spv::Op op, Id type, llvm::ArrayRef<uint32_t> operands = {});
  Id word(uint32_t value) { return constant(spv::OpConstant, wordType(), value); }
  Id wordType() { return type(spv::OpTypeInt, {32, 0}); }
  Id pointerType(spv::StorageClass storage, Id pointee);
  Id specializationConstant(uint32_t number, uint32_t standard);

  Id variable(spv::StorageClass storage, Id pointee);
  /// A variable whose only member is an array, with an explicit layout.
  Id blockVariable(spv::StorageClass storage, Id element, uint32_t stride, Id length);
  /// The type of a block whose only member is an array of any length.
  Id openBlock(Id element, uint32_t stride, bool readOnly);

  /// Append to the function.
  void statement(spv::Op op, llvm::ArrayRef<uint32_t> operands);
  Id value(spv::Op op, Id type, llvm::ArrayRef<uint32_t> operands);
  /// Where the next word of the function will be, and a way to fill it in later.
  size_t position() const { return body_.size(); }
  void patch(size_t position, Id id) { body_[position] = id; }

  std::string finish();

 private:
  using Section = std::vector<uint32_t>;

  Id declare(spv::Op op, Id type, llvm::ArrayRef<uint32_t> operands);
  Id blockOf(Id array, uint32_t stride);

  Id nextId_ = 1;
  Id glslFunctions_ = newId();
  Id function_ = newId();
  std::set<spv::Capability> capabilities_;
  std::set<std::string_view> extensions_;
  std::map<Words, Id> declared_;
  Words interface_;
  Section modes_;
  Section decorations_;
  Section declarations_;
  Section body_;
};

}  // namespace anywarp::compiler::spirv
