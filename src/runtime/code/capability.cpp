#include "runtime/code/capability.h"

#include <algorithm>
#include <array>

#include "image/machine_code.h"
#include "runtime/code/device_functions.h"
#include "runtime/code/registry.h"
#include "runtime/code/stub.h"
#include "support/demangle.h"
#include "support/settings.h"

namespace anywarp {
namespace {

constexpr std::array kCapabilities{
    Capability{70, 2048, 32, 96 << 10, 0},     Capability{75, 1024, 16, 64 << 10, 0},
    Capability{80, 2048, 32, 164 << 10, 1024}, Capability{86, 1536, 16, 100 << 10, 1024},
    Capability{87, 1536, 16, 164 << 10, 1024}, Capability{89, 1536, 24, 100 << 10, 1024},
    Capability{90, 2048, 32, 228 << 10, 1024},
};

constexpr size_t kMostModulesExamined = 128;
/// With stubs in one module of so many, most runs meet none, and a refusal serves the others.
constexpr size_t kToleratedShare = 8;

/// A kernel that has a body in the machine code for `wanted`, but neither in the PTX nor in the
/// machine code for `usual`. So the program can launch it only with the first.
std::optional<std::string> findLostKernel(const void* image, uint32_t wanted, uint32_t usual) {
  const std::vector<std::string_view> fatbins = image::fatbinsInMemory(image);
  const image::FunctionSizes sizes = image::foreignFunctions(fatbins, wanted);
  if (sizes.empty()) {
    return std::nullopt;
  }
  image::FunctionSizes usualSizes = image::foreignFunctions(fatbins, usual);
  std::optional<ptx::Program> program;
  for (const auto& [name, bytes] : sizes) {
    // The sizes rule out most modules, whose PTX then need not be unpacked.
    const uint64_t usualBytes = usualSizes[name];
    if (bytes <= kLeastMachineBytes || bytes < usualBytes + usualBytes / 2) {
      continue;
    }
    if (!program) {
      program.emplace(withDeviceFunctions(image::ptxInFatbins(fatbins, wanted)));
    }
    const std::optional<uint32_t> kernel = program->findKernel(name);
    const std::optional<uint64_t> most =
        kernel ? machineBytesOfStub(program->slice(*kernel).source) : std::nullopt;
    if (most && bytes > *most && usualBytes <= *most) {
      return name;
    }
  }
  return std::nullopt;
}

/// An even sample, as unpacking all of a framework takes seconds.
std::vector<const void*> sampleOfModules() {
  const std::vector<const void*> all = registry().images();
  std::vector<const void*> sample(std::min(all.size(), kMostModulesExamined));
  for (size_t index = 0; index < sample.size(); ++index) {
    sample[index] = all[index * all.size() / sample.size()];
  }
  return sample;
}

uint32_t chooseCapability() {
  const uint32_t wanted = settings().computeCapability;
  const uint32_t usual = Settings().computeCapability;
  if (wanted == usual) {
    return usual;
  }
  const std::vector<const void*> modules = sampleOfModules();
  std::vector<std::string> lost;  // one of each module
  for (const void* image : modules) {
    try {
      if (std::optional<std::string> kernel = findLostKernel(image, wanted, usual)) {
        lost.push_back(std::move(*kernel));
      }
    } catch (const Error& error) {
      // If the module is ever used, that reports it.
      logLine(LogLevel::Debug, "cannot look for stubs in a module: {}", error.what());
    }
    if (lost.size() * kToleratedShare > modules.size()) {
      logLine(LogLevel::Warning,
              "reporting compute capability {}.{}. For {}.{} this program has kernels that exist "
              "only as machine code, such as {:.200}.",
              usual / 10, usual % 10, wanted / 10, wanted % 10, demangled(lost.front()));
      return usual;
    }
  }
  logLine(LogLevel::Debug, "{} of {} modules have stubs for the chosen capability", lost.size(),
          modules.size());
  return wanted;
}

}  // namespace

const Capability& reportedCapability() {
  static const Capability& chosen =
      *std::ranges::find(kCapabilities, chooseCapability(), &Capability::number);
  return chosen;
}

uint32_t leastSharedBytesOfGeneration(const Capability& capability) {
  uint32_t least = capability.multiprocessorSharedBytes;
  for (const Capability& other : kCapabilities) {
    if (other.number / 10 == capability.number / 10) {
      least = std::min(least, other.multiprocessorSharedBytes);
    }
  }
  return least;
}

}  // namespace anywarp
