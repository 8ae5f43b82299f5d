#include "spirv_module.h"

#include "entry_points.h"

namespace pretend {

Module::Module(std::span<const uint32_t> code) {
  constexpr size_t kHeaderWords = 5;
  require(code.size() >= kHeaderWords && code[0] == spv::MagicNumber, "a module is not SPIR-V");
  header_.assign(code.begin(), code.begin() + kHeaderWords);
  for (code = code.subspan(kHeaderWords); !code.empty();) {
    const size_t length = code[0] >> spv::WordCountShift;
    require(length != 0 && length <= code.size(), "a module is cut short");
    Instruction instruction{static_cast<spv::Op>(code[0] & spv::OpCodeMask),
                            {code.begin() + 1, code.begin() + length}};
    code = code.subspan(length);
    bool hasResult = false;
    bool hasType = false;
    spv::HasResultAndType(instruction.op, &hasResult, &hasType);
    if (hasType) {
      types_[instruction.words.at(1)] = instruction.words[0];
    }
    const bool isGlobal = functions.empty() && instruction.op != spv::OpFunction;
    if (isGlobal && hasResult) {
      declared_[instruction.words.at(hasType ? 1 : 0)] = instruction;
    }
    (isGlobal ? declarations : functions).push_back(std::move(instruction));
  }
}

std::vector<uint32_t> Module::code() const {
  std::vector<uint32_t> all = header_;
  for (const auto* section : {&declarations, &functions}) {
    for (const auto& [op, words] : *section) {
      all.push_back((words.size() + 1) << spv::WordCountShift | op);
      all.insert(all.end(), words.begin(), words.end());
    }
  }
  return all;
}

Id Module::declare(Instruction declaration, size_t result) {
  for (const auto& [id, known] : declared_) {
    declaration.words[result] = id;
    if (known.op == declaration.op && known.words == declaration.words) {
      return id;
    }
  }
  const Id id = declaration.words[result] = newId();
  declarations.push_back(declared_[id] = std::move(declaration));
  return id;
}

Id Module::type(spv::Op op, const std::vector<uint32_t>& operands) {
  Instruction declaration{op, {0}};
  declaration.words.insert(declaration.words.end(), operands.begin(), operands.end());
  return declare(std::move(declaration), 0);
}

Id Module::constant(unsigned width, uint64_t value) {
  Instruction declaration{spv::OpConstant,
                          {type(spv::OpTypeInt, {width, 0}), 0, static_cast<uint32_t>(value)}};
  if (width == 64) {
    declaration.words.push_back(value >> 32);
  }
  return declare(std::move(declaration), 1);
}

const Instruction* Module::declarationOf(Id id) const {
  const auto found = declared_.find(id);
  return found != declared_.end() ? &found->second : nullptr;
}

}  // namespace pretend
