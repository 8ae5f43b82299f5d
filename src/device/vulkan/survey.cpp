#include "device/vulkan/survey.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "compilation/compiler_process.h"
#include "compilation/kernel_cache.h"
#include "support/bytes.h"
#include "support/device_settings.h"

namespace anywarp::vulkan {
namespace {

std::vector<std::string> pathsMatching(const char* pattern) {
  glob_t found{};
  glob(pattern, GLOB_BRACE | GLOB_TILDE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::vector<std::string> gpuNodes() {
  return pathsMatching("/dev/{dri/renderD*,nvidiactl,dxg,kgsl-3d0,mali0}");
}

std::string probePath() { return installationFolder() + "/anywarp-probe"; }

/// Changes when the probe's answers may: with the hardware, the drivers or their settings.
std::string circumstances() {
  std::vector<std::string> facts;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    for (const char* prefix : {"VK_", "MESA_", "RADV_", "AMD_", "ANV_", "INTEL_", "LP_", "DRI_",
                               "__NV_", "LD_LIBRARY_PATH=", "ANYWARP_VULKAN_LOADER="}) {
      if (std::string_view(*entry).starts_with(prefix)) {
        facts.emplace_back(*entry);
      }
    }
  }
  std::vector<std::string> paths =
      pathsMatching("{/etc,/usr/share,/usr/local/share,~/.local/share}/vulkan/icd.d/*");
  paths.insert(paths.end(), {probePath(), "/etc/ld.so.cache", deviceSettings().vulkanLoader});
  for (const std::string& path : paths) {
    struct stat status{};
    stat(path.c_str(), &status);
    facts.push_back(formatted("{} {} {}", status.st_ino, status.st_size, status.st_ctim.tv_sec));
  }
  // A node is made anew at each boot.
  for (const std::string& node : gpuNodes()) {
    struct stat status{};
    stat(node.c_str(), &status);
    facts.push_back(
        formatted("{} {} {}", node, status.st_mtim.tv_sec, access(node.c_str(), R_OK | W_OK)));
  }
  std::ranges::sort(facts);
  return encode(facts);
}

Survey askProbe(const ProbeRequest& request) {
  const CacheKey key = cacheKeyOf(circumstances(), encode(request));
  if (const std::optional<CompiledKernel> known = userCache().find(key)) {
    return decode<Survey>(known->code);
  }
  std::optional<std::string> answer;
  try {
    answer = CompilerProcess(probePath(), LibraryPath::Kept).exchange(encode(request));
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
  CompiledKernel entry{
      answer.value_or(encode(Survey{.failure = "the Vulkan driver crashed, or hung."}))};
  const auto survey = decode<Survey>(entry.code);
  // A self-test that could not run, say for lack of memory, may run next time.
  if (!answer || !request.tests || survey.failure.empty()) {
    userCache().store(key, entry);
  }
  return survey;
}

}  // namespace

void applySettings(Traits& traits) {
  const DeviceSettings& chosen = deviceSettings();
  if (chosen.withoutDoubles) {
    traits.doubles = traits.keepsSubnormals.f64 = traits.keepsSpecialValues.f64 =
        traits.roundsToNearest.f64 = false;
  }
  if (chosen.withoutFma) {
    traits.fmaInstruction.f32 = traits.fusesFma.f32 = false;
  }
  if (chosen.withoutFloatAtomics) {
    traits.bufferFloatAtomics = traits.sharedFloatAtomics = false;
  }
  traits.halves &= !chosen.withoutHalves;
  traits.correctsFma = chosen.exactFma && traits.doubles && !traits.hasFma(32);
}

bool machineMayHaveGpu() { return !gpuNodes().empty(); }

Survey surveyAdapters() { return askProbe({}); }

Description testAdapter(uint32_t number, Description description) {
  if (!description.obstacle.empty()) {
    return description;
  }
  Survey answer = askProbe({.tests = true, .number = number});
  if (!answer.adapters.empty()) {
    applySettings(answer.adapters.front().traits);
    return std::move(answer.adapters.front());
  }
  description.obstacle =
      "in the self-test, " + answer.failure.substr(0, answer.failure.find_last_not_of('.') + 1);
  return description;
}

std::string describeShortcomings(const Description& description, std::string_view before) {
  const Traits& traits = description.traits;
  const bool fuses = traits.hasFma(32);
  const std::array shortcomings = std::to_array<std::pair<bool, const char*>>({
      {!traits.doubles, "has no doubles"},
      {!traits.bufferAtomics64 || !traits.sharedAtomics64, "has no 64-bit atomics"},
      {!description.importsHostMemory, "has no pinned or managed memory"},
      {!traits.keepsSubnormals.f32, "may flush subnormal floats to zero"},
      {traits.doubles && !traits.keepsSubnormals.f64, "may flush subnormal doubles to zero"},
      {!traits.keepsSpecialValues.f32, "may lose infinities, NaNs and the sign of zero"},
      {!traits.roundsToNearest.f32, "does not promise to round to nearest"},
      {traits.clock == Clock::None, "has no clock"},
      {!fuses && traits.correctsFma, "has no fused fma of floats, which is slowly made exact"},
      {!fuses && !traits.correctsFma && traits.doubles,
       "may round fma of floats twice, unless ANYWARP_VULKAN_FMA=exact"},
      {!fuses && !traits.doubles,
       "rounds fma twice, and division and square root may be a little off"},
      {traits.doubles && !traits.hasFma(64),
       "rounds fma of doubles twice, and their division and square root may be a little off"},

  });
  std::string text;
  for (const auto& [applies, what] : shortcomings) {
    if (applies) {
      text.append(before).append(what);
    }
  }
  return text;
}

}  // namespace anywarp::vulkan
