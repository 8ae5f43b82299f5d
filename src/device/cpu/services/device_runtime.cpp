#include "device/cpu/services/device_runtime.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <utility>

#include "check/memory_map.h"
#include "support/error.h"
#include "support/log.h"

namespace anywarp::cpu {
namespace {

constexpr uint64_t kTailStream = 3;  // cudaStreamTailLaunch
constexpr uint64_t kMostParameterBytes = 32764;

/// The values of cudaError_t that a kernel can get.
struct ErrorCode {
  std::optional<Status> status;
  uint32_t code;
  const char* name;
  const char* description;
};

constexpr std::array kErrorCodes = std::to_array<ErrorCode>({
    {std::nullopt, 0, "cudaSuccess", "no error"},
    {Status::InvalidValue, 1, "cudaErrorInvalidValue", "invalid argument"},
    {Status::OutOfMemory, 2, "cudaErrorMemoryAllocation", "out of memory"},
    {Status::InvalidConfiguration, 9, "cudaErrorInvalidConfiguration", "invalid launch shape"},
    {Status::InvalidFunction, 98, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    {Status::InvalidDevice, 101, "cudaErrorInvalidDevice", "invalid device ordinal"},
});

const ErrorCode& errorNumbered(uint32_t code) {
  static constexpr ErrorCode kUnknown{{}, 0, "unrecognized error code", "unrecognized error code"};
  const auto* found = std::ranges::find(kErrorCodes, code, &ErrorCode::code);
  return found != kErrorCodes.end() ? *found : kUnknown;
}

Address textForKernel(const char* text) {
  const auto address = reinterpret_cast<Address>(text);
  if (settings().check) {
    check::memoryMap().admit(address, std::strlen(text) + 1);
  }
  return address;
}

template <typename Value>
void storeAt(Address address, const Value& value) {
  std::memcpy(reinterpret_cast<void*>(address), &value, sizeof value);
}

Dim3 sizeAt(const uint64_t* words) {
  return {static_cast<uint32_t>(words[0]), static_cast<uint32_t>(words[1]),
          static_cast<uint32_t>(words[2])};
}

/// From a cudaPitchedPtr: address, pitch, width, height.
Pitched boxAt(const uint64_t* words) { return {words[0], words[1], words[1] * words[3]}; }

/// From a cudaMemcpy3DParms. Each side is an array, which kernels may not use, a position and a
/// box.
Copy copyDescribedAt(Address address) {
  constexpr size_t kSideWords = 8;
  const auto* words = reinterpret_cast<const uint64_t*>(address);
  const auto sideAt = [](const uint64_t* side) {
    if (side[0] != 0) {
      fail(Status::InvalidValue, "a kernel cannot copy to or from an array.");
    }
    Pitched box = boxAt(side + 4);
    box.address += side[1] + side[2] * box.rowPitch + side[3] * box.slicePitch;
    return box;
  };
  const uint64_t* extent = words + 2 * kSideWords;
  return {sideAt(words + kSideWords), sideAt(words), {extent[0], extent[1], extent[2]}};
}

}  // namespace

uint64_t DeviceRuntime::call(RuntimeCall call, const uint64_t* arguments, uint64_t caller) {
  if (call == RuntimeCall::TakeLastError || call == RuntimeCall::PeekLastError) {
    return lastError(caller, call == RuntimeCall::TakeLastError);
  }
  try {
    return perform(call, arguments);
  } catch (const Error& error) {
    // What a GPU would not refuse, such as a child that we cannot compile, must not pass unnoticed.
    const auto* known = std::ranges::find(kErrorCodes, error.status(), &ErrorCode::status);
    if (known == kErrorCodes.end()) {
      throw;
    }
    const std::scoped_lock lock(mutex_);
    if (lastErrors_.empty()) {
      logLine(LogLevel::Warning, "in a kernel: {}", error.what());
    }
    lastErrors_[caller] = known->code;
    const bool returnsBuffer =
        call == RuntimeCall::AllocateParameters || call == RuntimeCall::PrepareLaunch;
    return returnsBuffer ? 0 : known->code;
  }
}

uint64_t DeviceRuntime::perform(RuntimeCall call, const uint64_t* arguments) {
  const uint64_t* const a = arguments;
  switch (call) {
    case RuntimeCall::AllocateParameters:
      if (a[1] > kMostParameterBytes) {
        fail(Status::InvalidValue, "{} bytes of parameters are too many.", a[1]);
      }
      return holdParameters({.parameters = std::vector<std::byte>(a[1])});
    case RuntimeCall::PrepareLaunch:
      return holdParameters(prepare(a[0], a + 1));
    case RuntimeCall::Launch: {
      std::vector<std::byte> given =
          a[1] != 0 ? takeParameters(a[1]).parameters : std::vector<std::byte>();
      Launch launch = prepare(a[0], a + 2);
      given.resize(launch.parameters.size());
      launch.parameters = std::move(given);
      enqueue(std::move(launch), a[9]);
      break;
    }
    case RuntimeCall::LaunchPrepared:
      enqueue(takeParameters(a[0]), a[1]);
      break;
    case RuntimeCall::Copy:
      enqueue(Copy{{a[0]}, {a[1]}, {a[2]}}, a[4]);
      break;
    case RuntimeCall::Copy2D:
      enqueue(Copy{{a[0], a[1]}, {a[2], a[3]}, {a[4], a[5]}}, a[7]);
      break;
    case RuntimeCall::Copy3D:
      enqueue(copyDescribedAt(a[0]), a[1]);
      break;
    case RuntimeCall::Fill:
      enqueue(Fill{{a[0]}, {a[2]}, static_cast<uint8_t>(a[1])}, a[3]);
      break;
    case RuntimeCall::Fill2D:
      enqueue(Fill{{a[0], a[1]}, {a[3], a[4]}, static_cast<uint8_t>(a[2])}, a[5]);
      break;
    case RuntimeCall::Fill3D:
      enqueue(Fill{boxAt(a), {a[5], a[6], a[7]}, static_cast<uint8_t>(a[4])}, a[8]);
      break;
    case RuntimeCall::Malloc: {
      const Address address = heap().allocate(a[1], 256);
      storeAt(a[0], address);
      if (address == 0) {
        fail(Status::OutOfMemory, "cannot allocate {} bytes.", a[1]);
      }
      break;
    }
    case RuntimeCall::Free:
      heap().free(a[0]);
      break;
    case RuntimeCall::CreateHandle: {
      static std::atomic<uint64_t> next = 256;  // past the named streams
      storeAt(a[0], next++);
      break;
    }
    case RuntimeCall::ErrorName:
      return textForKernel(errorNumbered(a[0]).name);
    case RuntimeCall::ErrorString:
      return textForKernel(errorNumbered(a[0]).description);
    case RuntimeCall::DeviceCount:
      storeAt(a[0], host().deviceCount());
      break;
    case RuntimeCall::CurrentDevice:
      storeAt(a[0], host().currentDevice());
      break;
    case RuntimeCall::DeviceAttribute:
      storeAt(a[0], host().deviceAttribute(a[2], a[1]));
      break;
    case RuntimeCall::FunctionAttributes:
      storeAt(a[0], host().attributesOf(a[1]));
      break;
    case RuntimeCall::Occupancy:
      storeAt(a[0], host().residentBlocks(a[1], a[2], a[3]));
      break;
    case RuntimeCall::Order:
    case RuntimeCall::TakeLastError:
    case RuntimeCall::PeekLastError:
      break;
  }
  return 0;
}

std::vector<Command> DeviceRuntime::takeWork() {
  std::ranges::move(tail_, std::back_inserter(work_));
  return std::move(work_);
}

uint64_t DeviceRuntime::lastError(uint64_t caller, bool clear) {
  const std::scoped_lock lock(mutex_);
  const auto found = lastErrors_.find(caller);
  if (found == lastErrors_.end()) {
    return 0;
  }
  return clear ? std::exchange(found->second, 0) : found->second;
}

const KernelHost& DeviceRuntime::host() const {
  require(host_ != nullptr, "a kernel that calls the device runtime has a host");
  return *host_;
}

Launch DeviceRuntime::prepare(uint64_t kernel, const uint64_t* shape) const {
  return host().prepareLaunch(kernel, sizeAt(shape), sizeAt(shape + 3), shape[6]);
}

Address DeviceRuntime::holdParameters(Launch launch) {
  launch.parameters.reserve(1);  // even an empty buffer needs an address
  const auto buffer = reinterpret_cast<Address>(launch.parameters.data());
  if (settings().check) {
    check::memoryMap().admit(buffer, launch.parameters.size());
  }
  const std::scoped_lock lock(mutex_);
  pending_.emplace(buffer, std::move(launch));
  return buffer;
}

Launch DeviceRuntime::takeParameters(Address buffer) {
  const std::scoped_lock lock(mutex_);
  const auto node = pending_.extract(buffer);
  if (node.empty()) {
    fail(Status::InvalidValue, "{:#x} is not a parameter buffer that awaits its launch.", buffer);
  }
  if (settings().check) {
    check::memoryMap().dismiss(buffer);
  }
  return std::move(node.mapped());
}

void DeviceRuntime::enqueue(Command command, uint64_t stream) {
  if (const auto* launch = std::get_if<Launch>(&command); launch != nullptr && !launch->kernel) {
    fail(Status::InvalidValue, "the parameter buffer was not made for a kernel.");
  }
  const std::scoped_lock lock(mutex_);
  (stream == kTailStream ? tail_ : work_).push_back(std::move(command));
}

}  // namespace anywarp::cpu
