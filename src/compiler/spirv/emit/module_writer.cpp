#include "compiler/spirv/emit/module_writer.h"

namespace anywarp::compiler::spirv {
namespace {

constexpr uint32_t kSpirvVersion = 0x00010600;

void appendInstruction(std::vector<uint32_t>& section, spv::Op op, llvm::ArrayRef<uint32_t> first,
                       llvm::ArrayRef<uint32_t> rest = {}) {
  section.push_back((1 + first.size() + rest.size()) << spv::WordCountShift | op);
  llvm::append_range(section, first);
  llvm::append_range(section, rest);
}

Words wordsOfText(std::string_view text) {
  Words words(text.size() / sizeof(uint32_t) + 1);
  text.copy(reinterpret_cast<char*>(words.data()), text.size());
  return words;
}

}  // namespace

ModuleWriter::ModuleWriter()
    : capabilities_{spv::CapabilityShader, spv::CapabilityPhysicalStorageBufferAddresses,
                    spv::CapabilityVulkanMemoryModel, spv::CapabilityVulkanMemoryModelDeviceScope} {
  const Id nothing = type(spv::OpTypeVoid);
  statement(spv::OpFunction,
            {nothing, function_, spv::FunctionControlMaskNone, type(spv::OpTypeFunction, nothing)});
}

void ModuleWriter::executionMode(spv::ExecutionMode mode, llvm::ArrayRef<uint32_t> operands) {
  appendInstruction(modes_, spv::OpExecutionMode, {function_, static_cast<uint32_t>(mode)},
                    operands);
}

void ModuleWriter::decorate(Id target, spv::Decoration decoration,
                            llvm::ArrayRef<uint32_t> operands) {
  appendInstruction(decorations_, spv::OpDecorate, {target, static_cast<uint32_t>(decoration)},
                    operands);
}

Id ModuleWriter::declare(spv::Op op, Id type, llvm::ArrayRef<uint32_t> operands) {
  const Id id = newId();
  appendInstruction(declarations_, op, type != 0 ? Words{type, id} : Words{id}, operands);
  return id;
}

Id ModuleWriter::type(spv::Op op, llvm::ArrayRef<uint32_t> operands) {
  return constant(op, 0, operands);
}

Id ModuleWriter::constant(spv::Op op, Id type, llvm::ArrayRef<uint32_t> operands) {
  Words key{static_cast<uint32_t>(op), type};
  llvm::append_range(key, operands);
  Id& id = declared_[key];
  return id = id != 0 ? id : declare(op, type, operands);
}

Id ModuleWriter::pointerType(spv::StorageClass storage, Id pointee) {
  return type(spv::OpTypePointer, {static_cast<uint32_t>(storage), pointee});
}

Id ModuleWriter::specializationConstant(uint32_t number, uint32_t standard) {
  Id& id = declared_[{spv::OpSpecConstant, number}];
  if (id == 0) {
    id = declare(spv::OpSpecConstant, wordType(), standard);
    decorate(id, spv::DecorationSpecId, number);
  }
  return id;
}

Id ModuleWriter::variable(spv::StorageClass storage, Id pointee) {
  return interface_.emplace_back(
      declare(spv::OpVariable, pointerType(storage, pointee), static_cast<uint32_t>(storage)));
}

Id ModuleWriter::blockOf(Id array, uint32_t stride) {
  decorate(array, spv::DecorationArrayStride, stride);
  const Id block = declare(spv::OpTypeStruct, 0, array);
  decorate(block, spv::DecorationBlock);
  appendInstruction(decorations_, spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0});
  return block;
}

Id ModuleWriter::blockVariable(spv::StorageClass storage, Id element, uint32_t stride, Id length) {
  return variable(storage, blockOf(declare(spv::OpTypeArray, 0, {element, length}), stride));
}

Id ModuleWriter::openBlock(Id element, uint32_t stride, bool readOnly) {
  const Id block = blockOf(declare(spv::OpTypeRuntimeArray, 0, element), stride);
  if (readOnly) {
    appendInstruction(decorations_, spv::OpMemberDecorate, {block, 0, spv::DecorationNonWritable});
  }
  return block;
}

void ModuleWriter::statement(spv::Op op, llvm::ArrayRef<uint32_t> operands) {
  appendInstruction(body_, op, operands);
}

Id ModuleWriter::value(spv::Op op, Id type, llvm::ArrayRef<uint32_t> operands) {
  const Id id = newId();
  appendInstruction(body_, op, {type, id}, operands);
  return id;
}

std::string ModuleWriter::finish() {
  statement(spv::OpFunctionEnd, {});
  Section all{spv::MagicNumber, kSpirvVersion, 0, nextId_, 0};
  for (const uint32_t capability : capabilities_) {
    appendInstruction(all, spv::OpCapability, capability);
  }
  for (const std::string_view extension : extensions_) {
    appendInstruction(all, spv::OpExtension, wordsOfText(extension));
  }
  appendInstruction(all, spv::OpExtInstImport, glslFunctions_, wordsOfText("GLSL.std.450"));
  appendInstruction(all, spv::OpMemoryModel,
                    {spv::AddressingModelPhysicalStorageBuffer64, spv::MemoryModelVulkan});
  Words entry{spv::ExecutionModelGLCompute, function_};
  entry.append(wordsOfText("main"));
  appendInstruction(all, spv::OpEntryPoint, entry, interface_);
  for (const Section* section : {&modes_, &decorations_, &declarations_, &body_}) {
    llvm::append_range(all, *section);
  }
  return {reinterpret_cast<const char*>(all.data()), all.size() * sizeof(uint32_t)};
}

}  // namespace anywarp::compiler::spirv
