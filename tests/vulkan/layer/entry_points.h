// The layer answers for memory, buffers, queues and commands itself. Lavapipe only runs dispatches.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace pretend {

/// Thrown to return an error that a real driver may give to a correct program.
struct Failure {
  VkResult result;
};

/// Thrown for a call that breaks the profile, on which a real driver might do anything.
struct Misuse {};

/// Prints the rule that was broken, in words that the test suites look for, and throws Misuse.
[[noreturn]] void refuse(std::string_view why);

inline void require(bool holds, std::string_view otherwise) {
  if (!holds) {
    refuse(otherwise);
  }
}

inline void check(VkResult result) {
  if (result < 0) {
    throw Failure{result};
  }
}

/// `kFunction` as a Vulkan command. It may return nothing for VK_SUCCESS.
template <typename Command, auto kFunction>
struct Guarded;

template <typename Result, typename... Parameters, auto kFunction>
struct Guarded<Result (*)(Parameters...), kFunction> {
  static Result call(Parameters... arguments) {
    VkResult result = VK_ERROR_UNKNOWN;
    try {
      if constexpr (std::is_void_v<decltype(kFunction(arguments...))>) {
        kFunction(arguments...);
        return Result();
      } else {
        return kFunction(arguments...);
      }
    } catch (const Failure& failure) {
      result = failure.result;
    } catch (const Misuse&) {
      result = VK_ERROR_VALIDATION_FAILED_EXT;
    }
    if constexpr (std::is_same_v<Result, VkResult>) {
      return result;
    } else {
      std::abort();
    }
  }
};

struct EntryPoint {
  std::string_view name;
  PFN_vkVoidFunction function;
};

#define PRETEND_ENTRY(name, ...) \
  {#name, reinterpret_cast<PFN_vkVoidFunction>(Guarded<PFN_##name, __VA_ARGS__>::call)}

using EntryPoints = std::vector<EntryPoint>;
EntryPoints physicalDeviceEntryPoints();
EntryPoints memoryEntryPoints();
EntryPoints pipelineEntryPoints();
EntryPoints commandEntryPoints();
EntryPoints queueEntryPoints();
EntryPoints synchronizationEntryPoints();

/// The structure of that type in a chain, or null.
template <typename Structure = VkBaseOutStructure>
Structure* findIn(const void* chain, VkStructureType type) {
  auto* link = static_cast<VkBaseOutStructure*>(const_cast<void*>(chain));
  while (link != nullptr && link->sType != type) {
    link = link->pNext;
  }
  return reinterpret_cast<Structure*>(link);
}

/// The two calls by which Vulkan gives an array.
template <typename Element>
VkResult enumerate(const std::vector<Element>& all, uint32_t* count, Element* out) {
  *count = out == nullptr ? all.size() : std::min<size_t>(*count, all.size());
  if (out != nullptr) {
    std::copy_n(all.begin(), *count, out);
  }
  return *count < all.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

/// Destroys an object whose handle is its address.
template <typename Handle>
void destroy(VkDevice /*device*/, Handle handle, const VkAllocationCallbacks* /*allocator*/) {
  delete handle;
}

constexpr uint64_t roundUp(uint64_t value, uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

}  // namespace pretend
