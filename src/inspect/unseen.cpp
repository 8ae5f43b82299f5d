#include "inspect/unseen.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "loader/runtime_linkage.h"

namespace anywarp::inspect {
namespace {

using Signs = std::span<const char* const>;

constexpr std::array kLookUpFunctions{"cuGetProcAddress", "cudaGetDriverEntryPoint"};
constexpr std::array kOpenedLibraries{"libcudart.so", "libcublas", "libcudnn", "libnvidia-ml.so",
                                      "libnccl.so"};
/// Every static runtime holds these texts, so beside one they say nothing.
constexpr std::array kDriverNames{"libcuda.so", "cuInit"};
constexpr std::array kLoadingFunctions{"cuModuleLoad",    "cuLibraryLoad", "cuLinkAdd",
                                       "cudaLibraryLoad", "nvrtcCompile",  "__nvJitLinkAdd"};
constexpr std::array kLoadingNames{"cuModuleLoad", "cuLibraryLoad"};
constexpr std::array kCompilerNames{"libnvrtc", "nvrtcCompileProgram", "nvptx64"};
/// A program hands these its kernels, and a plug-in of OpenMP's or OpenACC's library loads them.
constexpr std::array kOffloadFunctions{"GOMP_offload_register", "GOMP_offload_register_ver",
                                       "__tgt_register_lib"};
constexpr std::array kScriptWords{"libcuda", "nvrtc", "nvcc", "ptxas"};

bool holdsText(std::string_view bytes, std::string_view text) {
  return memmem(bytes.data(), bytes.size(), text.data(), text.size()) != nullptr;
}

/// Some linkers keep string constants in sections of their own.
bool hasConstant(const loader::ElfFile& file, std::string_view text) {
  constexpr uint64_t kStrings = SHF_ALLOC | SHF_STRINGS;
  const Elf64_Shdr* constants = file.sectionNamed(".rodata");
  return std::ranges::any_of(file.sections(), [&](const Elf64_Shdr& section) {
    return (&section == constants || (section.sh_flags & kStrings) == kStrings) &&
           holdsText(file.bytesOf(&section), text);
  });
}

}  // namespace

std::vector<Unseen> unseenIn(const Binary& file, const std::set<std::string>& called,
                             bool hasStaticRuntime) {
  const auto addTexts = [&](Unseen& unseen, Signs signs) {
    std::ranges::copy_if(signs, std::back_inserter(unseen.names),
                         [&](const char* sign) { return hasConstant(file.elf(), sign); });
  };
  const auto addCalls = [&](Unseen& unseen, Signs signs) {
    std::ranges::copy_if(called, std::back_inserter(unseen.names), [&](const std::string& name) {
      return std::ranges::any_of(signs, [&](const char* sign) { return name.starts_with(sign); });
    });
  };

  Unseen functions{"looked-up-functions",
                   "It finds functions of CUDA's as it runs, so which ones it needs is not known."};
  Unseen kernels{"loaded-kernels",
                 "It compiles or loads kernels as it runs, so their instructions are not known, "
                 "nor whether they come as PTX."};
  addCalls(functions, kLookUpFunctions);
  addCalls(kernels, kLoadingFunctions);
  std::ranges::copy_if(kOffloadFunctions, std::back_inserter(kernels.names),
                       [&](const char* name) { return loader::imports(file.elf(), name); });
  if (loader::imports(file.elf(), "dlopen")) {
    addTexts(functions, kOpenedLibraries);
    if (!hasStaticRuntime) {
      addTexts(functions, kDriverNames);
      addTexts(kernels, kLoadingNames);
    }
  }
  // A compiler that never meets the driver, as LLVM's library does not, runs no kernel.
  if (hasStaticRuntime || !called.empty() || !functions.names.empty()) {
    addTexts(kernels, kCompilerNames);
  }
  std::vector unseen{std::move(functions), std::move(kernels)};
  std::erase_if(unseen, [](const Unseen& each) { return each.names.empty(); });
  return unseen;
}

bool scriptReachesCuda(const Binary& script) {
  return std::ranges::any_of(
      kScriptWords, [&](const char* word) { return holdsText(script.elf().bytes(), word); });
}

}  // namespace anywarp::inspect
