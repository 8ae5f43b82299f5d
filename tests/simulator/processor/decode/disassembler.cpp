#include "decode/disassembler.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <array>
#include <mutex>

namespace simulator {
namespace {

LLVMDisasmContextRef createContext(const Target& target, unsigned lanes) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
  });
  return LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", std::string(target.name).c_str(),
                                     lanes == 64 ? "+wavefrontsize64" : "+wavefrontsize32", nullptr,
                                     0, nullptr, nullptr);
}

}  // namespace

Disassembler::Disassembler(const Target& target, unsigned lanes)
    : context_(createContext(target, lanes), LLVMDisasmDispose) {}

Disassembler::Result Disassembler::disassemble(std::span<const std::byte> code) const {
  std::array<char, 512> text{};
  auto* bytes = reinterpret_cast<uint8_t*>(const_cast<std::byte*>(code.data()));
  const size_t size =
      LLVMDisasmInstruction(context_.get(), bytes, code.size(), 0, text.data(), text.size());
  std::string_view line(text.data());
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
  return {std::string(line.substr(0, line.find_last_not_of(' ') + 1)), size};
}

}  // namespace simulator
