#include "rewrite_shader.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "address_space.h"
#include "settings.h"

namespace pretend {
namespace {

std::string_view textAt(const Instruction& instruction, size_t word) {
  return reinterpret_cast<const char*>(&instruction.words.at(word));
}

class Rewriter {
 public:
  explicit Rewriter(Module& module) : module_(module) {
    for (const Instruction& each : module.declarations) {
      if (each.op == spv::OpExtInstImport && textAt(each, 1) == "GLSL.std.450") {
        glsl_ = each.words[0];
      }
    }
  }

  void run() {
    for (Instruction& instruction : std::exchange(module_.functions, {})) {
      rewrite(instruction);
      module_.functions.push_back(std::move(instruction));
    }
    std::vector<Instruction>& declarations = module_.declarations;
    std::erase_if(declarations, [](const Instruction& each) {
      return (each.op == spv::OpCapability && each.words[0] == spv::CapabilityFMAKHR) ||
             (each.op == spv::OpExtension && textAt(each, 0) == "SPV_KHR_fma");
    });
    const auto firstType = std::ranges::find_if(declarations, [](const Instruction& each) {
      return each.op >= spv::OpTypeVoid && each.op <= spv::OpTypeForwardPointer;
    });
    declarations.insert(firstType, decorations_.begin(), decorations_.end());
  }

 private:
  Id emit(spv::Op op, Id type, std::vector<uint32_t> operands) {
    const Id id = module_.newId();
    operands.insert(operands.begin(), {type, id});
    module_.functions.push_back({op, std::move(operands)});
    return id;
  }

  Id uncontracted(Id id) {
    decorations_.push_back({spv::OpDecorate, {id, spv::DecorationNoContraction}});
    return id;
  }

  bool isOfFloats(Id type) const {
    const Instruction& declaration = *module_.declarationOf(type);
    return declaration.op == spv::OpTypeVector ? isOfFloats(declaration.words[1])
                                               : declaration.words[1] == 32;
  }

  void rewrite(Instruction& instruction) {
    auto& [op, words] = instruction;
    if (op == spv::OpConvertUToPtr) {
      words[2] = emit(spv::OpIAdd, module_.typeOf(words[2]), {words[2], offset()});
    } else if (op == spv::OpConvertPtrToU) {
      countFrom(instruction, spv::OpISub, offset());
    } else if (op == spv::OpReadClockKHR &&
               module_.declarationOf(words[2])->words[2] == spv::ScopeDevice) {
      require(module_.declarationOf(words[0])->op == spv::OpTypeInt,
              "the layer only reads a clock as one number");
      countFrom(instruction, spv::OpUDiv,
                module_.constant(64, std::lround(profile().limits.tickNanoseconds)));
    } else if (op == spv::OpFmaKHR) {
      require(glsl_ != 0, "the layer needs GLSL.std.450 imported beside OpFmaKHR");
      op = spv::OpExtInst;
      words.insert(words.begin() + 2, {glsl_, GLSLstd450Fma});
      uncontracted(words[1]);
    } else if (op == spv::OpExtInst && words[2] == glsl_ && words[3] == GLSLstd450Fma &&
               profile().splitsFma && isOfFloats(words[0])) {
      const Id product = uncontracted(emit(spv::OpFMul, words[0], {words[4], words[5]}));
      instruction = {spv::OpFAdd, {words[0], uncontracted(words[1]), product, words[6]}};
    } else if (op == spv::OpExtInst && words[2] == glsl_ && words[3] == GLSLstd450Exp2 &&
               module_.declarationOf(words[0])->op == spv::OpTypeFloat && isOfFloats(words[0])) {
      refinePowerOfTwo(instruction);
    }
  }

  /// A GPU's is within a unit in the last place. Lavapipe's is only kept for whole exponents.
  void refinePowerOfTwo(Instruction& call) {
    const auto [single, result, x] = std::tuple(call.words[0], call.words[1], call.words[4]);
    const Id wide = module_.type(spv::OpTypeFloat, {64});
    const auto number = [&](double value) {
      return emit(spv::OpBitcast, wide, {module_.constant(64, std::bit_cast<uint64_t>(value))});
    };
    const Id whole = emit(spv::OpExtInst, single, {glsl_, GLSLstd450Floor, x});
    const Id rest = emit(spv::OpFSub, wide,
                         {emit(spv::OpFConvert, wide, {x}), emit(spv::OpFConvert, wide, {whole})});
    const Id fraction =
        emit(spv::OpExtInst, wide, {glsl_, GLSLstd450NMin, uncontracted(rest), number(1)});
    Id series = number(1);
    for (int term = 10; term > 0; --term) {
      const Id factor = emit(spv::OpFMul, wide, {fraction, number(std::numbers::ln2 / term)});
      series = emit(spv::OpExtInst, wide, {glsl_, GLSLstd450Fma, series, factor, number(1)});
    }
    call = {spv::OpFMul,
            {single, result, emit(spv::OpFConvert, single, {series}),
             emit(spv::OpExtInst, single, {glsl_, GLSLstd450Exp2, whole})}};
  }

  /// Gives the instruction's result to `op` of what it computes and `operand`.
  void countFrom(Instruction& instruction, spv::Op op, Id operand) {
    const Id raw = module_.newId();
    const Id result = std::exchange(instruction.words[1], raw);
    module_.functions.push_back(instruction);
    instruction = {op, {instruction.words[0], result, raw, operand}};
  }

  Id offset() { return offset_ != 0 ? offset_ : offset_ = module_.constant(64, hostOffset()); }

  Module& module_;
  Id glsl_ = 0;
  Id offset_ = 0;
  std::vector<Instruction> decorations_;
};

/// Appends the blocks that return if the switch is set, and opens the one that goes on.
Id appendCheck(Module& module, uint64_t killSwitch) {
  const Id word = module.type(spv::OpTypeInt, {32, 0});
  const Id pointerType =
      module.type(spv::OpTypePointer, {spv::StorageClassPhysicalStorageBuffer, word});
  std::array<Id, 6> ids{};
  std::ranges::generate(ids, [&] { return module.newId(); });
  const auto [test, pointer, value, isSet, dead, alive] = ids;
  const Id zero = module.constant(32, 0);
  module.functions.insert(
      module.functions.end(),
      {{spv::OpBranch, {test}},
       {spv::OpLabel, {test}},
       {spv::OpConvertUToPtr, {pointerType, pointer, module.constant(64, killSwitch)}},
       {spv::OpAtomicOr,
        {word, value, pointer, module.constant(32, spv::ScopeWorkgroup), zero, zero}},
       {spv::OpINotEqual, {module.type(spv::OpTypeBool, {}), isSet, value, zero}},
       {spv::OpSelectionMerge, {alive, spv::SelectionControlMaskNone}},
       {spv::OpBranchConditional, {isSet, dead, alive}},
       {spv::OpLabel, {dead}},
       {spv::OpReturn, {}},
       {spv::OpLabel, {alive}}});
  return alive;
}

}  // namespace

void rewriteForLavapipe(Module& module) { Rewriter(module).run(); }

void makeKillable(Module& module, uint64_t killSwitch) {
  const Id entryPoint =
      std::ranges::find(module.declarations, spv::OpEntryPoint, &Instruction::op)->words[1];
  std::map<Id, Id> lastParts;  // of the blocks that have been split
  bool isInEntryPoint = false;
  bool isDue = false;
  Id block = 0;
  for (Instruction& instruction : std::exchange(module.functions, {})) {
    const auto& [op, words] = instruction;
    if (op == spv::OpFunction) {
      isDue = isInEntryPoint = words[1] == entryPoint;
    } else if (op == spv::OpLabel) {
      block = words[0];
    } else if (op != spv::OpVariable && std::exchange(isDue, false)) {
      lastParts[block] = appendCheck(module, killSwitch);
    }
    // A loop of one block has no room for a return.
    isDue |= isInEntryPoint && op == spv::OpLoopMerge && words[1] != block;
    module.functions.push_back(std::move(instruction));
  }
  for (auto& [op, words] : module.functions) {
    for (size_t parent = 3; op == spv::OpPhi && parent < words.size(); parent += 2) {
      if (const auto part = lastParts.find(words[parent]); part != lastParts.end()) {
        words[parent] = part->second;
      }
    }
  }
}

}  // namespace pretend
