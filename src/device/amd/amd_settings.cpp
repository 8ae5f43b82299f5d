#include "device/amd/amd_settings.h"

#include "support/variables.h"

namespace anywarp::amd {
namespace {

AmdSettings readAmdSettings() {
  AmdSettings result;
  readText("ANYWARP_ROCR", result.rocr);
  readChoice("ANYWARP_AMD_HALVES", {{"exact", true}, {"fast", false}}, result.exactHalves);
  return result;
}

}  // namespace

const AmdSettings& amdSettings() {
  static const AmdSettings* const instance = new AmdSettings(readAmdSettings());
  return *instance;
}

}  // namespace anywarp::amd
