#include "compiler/spirv/lower/launch_words.h"

#include <set>

namespace anywarp::compiler::spirv {
namespace {

vulkan::Specialization specializationFor(LaunchCase which) {
  return which == LaunchCase::WindowParameters ? vulkan::Specialization::WindowParameters
                                               : vulkan::Specialization::OddParameters;
}

}  // namespace

void placeLaunchWords(llvm::Function& kernel, const Traits& traits, vulkan::Shader& shader) {
  std::set<uint32_t> wanted;
  for (const llvm::Instruction& call : llvm::instructions(kernel)) {
    if (const std::optional<uint32_t> offset = launchWordOf(call)) {
      for (uint32_t byte = 0; byte < call.getType()->getIntegerBitWidth() / 8; byte += 4) {
        wanted.insert(*offset + byte);
      }
    }
  }
  if (wanted.size() > traits.pushWords) {
    wanted.insert({offsetof(LaunchHeader, record), offsetof(LaunchHeader, record) + 4});
  }
  // The header comes first and always fits, so the record is the same for all parts of a grid.
  std::vector<uint32_t>& pushed = shader.pushedWords;
  pushed.assign(wanted.begin(), wanted.end());
  pushed.resize(std::min<size_t>(pushed.size(), traits.pushWords));

  const auto fetch = [&](llvm::IRBuilderBase& ir, uint32_t offset, unsigned width) {
    const auto index = static_cast<uint32_t>(llvm::find(pushed, offset) - pushed.begin());
    if (index + width / 32 > pushed.size()) {
      return Expr();
    }
    const Expr low = input(ir, Input::PushConstant, index);
    if (width == 32) {
      return low;
    }
    const Expr pair =
        instruction(spv::OpCompositeConstruct, llvm::FixedVectorType::get(low.type(), 2),
                    {low, input(ir, Input::PushConstant, index + 1)});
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
    const Expr constant = fetch(ir, offset, width);
    return constant.get() != nullptr
               ? constant
               : load(fetch(ir, offsetof(LaunchHeader, record), 64) + offset, kBufferSpace, width);
  });
}

}  // namespace anywarp::compiler::spirv
