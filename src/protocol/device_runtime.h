// The functions of cuda_device_runtime_api.h, by which kernels launch kernels.
//
// Service::CallRuntime takes a RuntimeCall and the address of the function's arguments, each
// extended with zeros to 64 bits. A struct that is passed by value takes a word for each member.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace anywarp {

enum class RuntimeCall : uint32_t {
  AllocateParameters,
  PrepareLaunch,
  Launch,
  LaunchPrepared,
  Copy,
  Copy2D,
  Copy3D,
  Fill,
  Fill2D,
  Fill3D,
  Malloc,
  Free,
  CreateHandle,
  Order,  // asks for an order that the work will have anyway
  TakeLastError,
  PeekLastError,
  ErrorName,
  ErrorString,
  DeviceCount,
  CurrentDevice,
  DeviceAttribute,
  FunctionAttributes,
  Occupancy,
};

struct RuntimeFunction {
  std::string_view name;  // without the prefix, and without the suffix of its per-thread twin
  uint32_t words;
  RuntimeCall call;
};

inline constexpr std::string_view kRuntimePrefix = "__cudaCDP2";
inline constexpr std::string_view kPerThreadSuffix = "_ptsz";

inline constexpr std::array kRuntimeFunctions = std::to_array<RuntimeFunction>({
    {"GetParameterBuffer", 2, RuntimeCall::AllocateParameters},
    {"GetParameterBufferV2", 8, RuntimeCall::PrepareLaunch},
    {"LaunchDevice", 10, RuntimeCall::Launch},
    {"LaunchDeviceV2", 2, RuntimeCall::LaunchPrepared},
    {"MemcpyAsync", 5, RuntimeCall::Copy},
    {"Memcpy2DAsync", 8, RuntimeCall::Copy2D},
    {"Memcpy3DAsync", 2, RuntimeCall::Copy3D},
    {"MemsetAsync", 4, RuntimeCall::Fill},
    {"Memset2DAsync", 6, RuntimeCall::Fill2D},
    {"Memset3DAsync", 9, RuntimeCall::Fill3D},
    {"Malloc", 2, RuntimeCall::Malloc},
    {"Free", 1, RuntimeCall::Free},
    {"StreamCreateWithFlags", 2, RuntimeCall::CreateHandle},
    {"EventCreateWithFlags", 2, RuntimeCall::CreateHandle},
    {"StreamDestroy", 1, RuntimeCall::Order},
    {"EventDestroy", 1, RuntimeCall::Order},
    {"StreamWaitEvent", 3, RuntimeCall::Order},
    {"EventRecord", 2, RuntimeCall::Order},
    {"EventRecordWithFlags", 3, RuntimeCall::Order},
    {"GetLastError", 0, RuntimeCall::TakeLastError},
    {"PeekAtLastError", 0, RuntimeCall::PeekLastError},
    {"GetErrorName", 1, RuntimeCall::ErrorName},
    {"GetErrorString", 1, RuntimeCall::ErrorString},
    {"GetDeviceCount", 1, RuntimeCall::DeviceCount},
    {"GetDevice", 1, RuntimeCall::CurrentDevice},
    {"DeviceGetAttribute", 3, RuntimeCall::DeviceAttribute},
    {"FuncGetAttributes", 2, RuntimeCall::FunctionAttributes},
    {"OccupancyMaxActiveBlocksPerMultiprocessor", 4, RuntimeCall::Occupancy},
    {"OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", 5, RuntimeCall::Occupancy},
});

}  // namespace anywarp
