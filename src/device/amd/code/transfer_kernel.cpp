#include "device/amd/code/transfer_kernel.h"

#include <map>

namespace anywarp::amd {
namespace {

/// The build writes a row with each target's code object.
std::string_view transferImageFor(std::string_view target) {
  const std::map<std::string_view, std::string_view> images{
#include "transfer_images.inc"
  };
  return images.at(target);
}

}  // namespace

std::unique_ptr<CodeObject> transferKernelFor(const Agent& agent) {
  return std::make_unique<CodeObject>(agent, std::string(transferImageFor(agent.target->name)),
                                      "transfer.kd");
}

}  // namespace anywarp::amd
