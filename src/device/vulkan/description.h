#pragma once

#include <string>
#include <vector>

#include "protocol/vulkan_abi.h"

namespace anywarp::vulkan {

/// The worst first.
enum class AdapterKind : uint32_t { Software, Other, Integrated, Discrete };

/// What is known of a Vulkan device without opening it.
struct Description {
  std::string name;
  std::string driver;
  std::string identity;  // differs between devices, and between builds of a driver
  AdapterKind kind = AdapterKind::Other;
  uint64_t memoryBytes = 0;
  uint32_t sharedBytes = 0;
  bool importsHostMemory = false;
  Traits traits;
  std::string obstacle;  // why it cannot be used, if so

  void fields(auto& visit) {
    visit(name, driver, identity, kind, memoryBytes, sharedBytes, importsHostMemory, traits,
          obstacle);
  }
};

}  // namespace anywarp::vulkan
