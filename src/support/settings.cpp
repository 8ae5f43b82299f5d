#include "support/settings.h"

#include "support/pass_names.h"
#include "support/variables.h"

namespace anywarp {

Settings readSettings() {
  Settings result;
  readText("ANYWARP_DEVICE", result.device);
  readNumber("ANYWARP_DEVICES", 1, 16, result.deviceCount);
  readNumber("ANYWARP_THREADS", 1, 4096, result.threads);
  readChoice("ANYWARP_ENGINE",
             {{"auto", EngineChoice::Auto},
              {"warp", EngineChoice::Warp},
              {"thread", EngineChoice::Thread}},
             result.engine);
  readChoice(
      "ANYWARP_DRAFTS",
      {{"auto", Drafting::IfLarge}, {"never", Drafting::Never}, {"always", Drafting::Always}},
      result.drafting);
  readChoice("ANYWARP_SPECIALIZE",
             {{"auto", Specializing::IfHot},
              {"never", Specializing::Never},
              {"always", Specializing::Always}},
             result.specializing);
  readChoice<uint32_t>(
      "ANYWARP_CAPABILITY",
      {{"7.0", 70}, {"7.5", 75}, {"8.0", 80}, {"8.6", 86}, {"8.7", 87}, {"8.9", 89}, {"9.0", 90}},
      result.computeCapability);
  readChoice("ANYWARP_LOG",
             {{"off", LogLevel::Off},
              {"error", LogLevel::Error},
              {"warning", LogLevel::Warning},
              {"info", LogLevel::Info},
              {"1", LogLevel::Info},
              {"debug", LogLevel::Debug}},
             result.log);
  readText("ANYWARP_CACHE_DIR", result.cacheDirectory);
  readNumber("ANYWARP_CACHE_MIB", 0, 1 << 20, result.cacheMebibytes);
  readText("ANYWARP_COMPILER", result.compiler);
  readText("ANYWARP_CPU", result.cpu);
  readNames("ANYWARP_DISABLE", {kOptimizations, kDisableKeywords}, result.disabled);
  readNames("ANYWARP_DUMP", {kPasses, kDumpKeywords}, result.dump);
  readSwitch("ANYWARP_VALIDATE", result.validate);
  readNumber("ANYWARP_NCCL_TIMEOUT", 1, 1 << 24, result.ncclTimeoutSeconds);
  readSwitch("ANYWARP_CHECK", result.check);
  readSwitch("ANYWARP_DETERMINISTIC", result.deterministic);
  readSwitch("ANYWARP_PROFILE", result.profile);
  readText("ANYWARP_TRACE", result.trace);
  readText("ANYWARP_JOURNAL", result.journal);
  result.profile = result.profile || !result.trace.empty();
  result.engine = result.check ? EngineChoice::Thread : result.engine;
  return result;
}

const Settings& settings() {
  // Never destroyed: programs call CUDA from their own exit handlers.
  static const Settings* const instance = new Settings(readSettings());
  return *instance;
}

}  // namespace anywarp
