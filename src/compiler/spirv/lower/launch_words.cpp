#include "compiler/spirv/lower/launch_words.h"

#include <set>

#include "compiler/gpu/coherence.h"

namespace anywarp::compiler::spirv {
namespace {

vulkan::Specialization specializationFor(LaunchCase which) {
  return which == LaunchCase::WindowParameters ? vulkan::Specialization::WindowParameters
                                               : vulkan::Specialization::OddParameters;
}

/// The offsets of a launch word's halves. The bias does not change the lower one.
std::array<uint32_t, 2> halvesAt(uint32_t offset) {
  return {offset & ~gpu::kBiasedWord, offset + 4};
}

constexpr uint32_t kRecordOnDevice = offsetof(LaunchHeader, record) | gpu::kBiasedWord;

}  // namespace

void placeLaunchWords(llvm::Function& kernel, const Traits& traits, vulkan::Shader& shader) {
  std::set<uint32_t> wanted;
  const auto want = [&](uint32_t offset, unsigned width) {
    const std::array halves = halvesAt(offset);
    wanted.insert(halves.begin(), halves.begin() + width / 32);
  };
  for (const llvm::Instruction& call : llvm::instructions(kernel)) {
    if (const std::optional<uint32_t> offset = launchWordOf(call)) {
      want(*offset, call.getType()->getIntegerBitWidth());
    }
  }
  if (wanted.size() > traits.pushWords) {
    want(kRecordOnDevice, 64);
    want(offsetof(LaunchHeader, bias), 64);
  }
  // The header comes first and always fits, so the record is the same for all parts of a grid.
  std::vector<uint32_t>& pushed = shader.pushedWords;
  pushed.assign(wanted.begin(), wanted.end());
  pushed.resize(std::min<size_t>(pushed.size(), traits.pushWords));

  const auto fetch = [&](llvm::IRBuilderBase& ir, uint32_t offset, unsigned width) {
    const std::array halves = halvesAt(offset);
    if (!llvm::is_contained(pushed, halves.at(width / 32 - 1))) {
      return Expr();
    }
    const auto constantAt = [&](uint32_t half) {
      return input(ir, Input::PushConstant, llvm::find(pushed, half) - pushed.begin());
    };
    const Expr low = constantAt(halves[0]);
    if (width == 32) {
      return low;
    }
    const Expr pair =
        instruction(spv::OpCompositeConstruct, llvm::FixedVectorType::get(low.type(), 2),
                    {low, constantAt(halves[1])});
    return instruction(spv::OpBitcast, ir.getInt64Ty(), {pair});
  };
  rewrite(kernel, [&](llvm::IRBuilderBase& ir, llvm::Instruction& call) -> std::optional<Expr> {
    if (const std::optional<LaunchCase> which = launchCaseOf(call)) {
      return input(ir, Input::Specialization, static_cast<uint32_t>(specializationFor(*which)));
    }
    if (!launchWordOf(call)) {
      return std::nullopt;
    }
    const uint32_t offset = *launchWordOf(call);
    const unsigned width = call.getType()->getIntegerBitWidth();
    if (const Expr constant = fetch(ir, offset, width); constant.get() != nullptr) {
      return constant;
    }
    const Expr word =
        load(fetch(ir, kRecordOnDevice, 64) + halvesAt(offset)[0], kBufferSpace, width);
    markReadOnly(*llvm::cast<llvm::Instruction>(word.get()));
    return (offset & gpu::kBiasedWord) != 0 ? word + fetch(ir, offsetof(LaunchHeader, bias), 64)
                                            : word;
  });
}

}  // namespace anywarp::compiler::spirv
