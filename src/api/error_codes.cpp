#include "api/error_codes.h"

#include <driver_types.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <mutex>
#include <string>

#include "api/error_descriptions.h"
#include "api/nvml/error_codes.h"
#include "driver_api.h"
#include "support/process_wide.h"

namespace anywarp::api {
namespace {

struct Codes {
  Status status;
  CUresult driver;
  cudaError_t runtime = cudaSuccess;  // where its number differs from the driver's
};

constexpr std::array kCodes{
    Codes{Status::InvalidValue, CUDA_ERROR_INVALID_VALUE},
    Codes{Status::InvalidSetting, CUDA_ERROR_NOT_INITIALIZED},
    Codes{Status::OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY},
    Codes{Status::NotSupported, CUDA_ERROR_NOT_SUPPORTED},
    Codes{Status::OperatingSystem, CUDA_ERROR_OPERATING_SYSTEM},
    Codes{Status::NotInitialized, CUDA_ERROR_NOT_INITIALIZED},
    Codes{Status::NoDevice, CUDA_ERROR_NO_DEVICE},
    Codes{Status::InvalidDevice, CUDA_ERROR_INVALID_DEVICE},
    Codes{Status::InvalidContext, CUDA_ERROR_INVALID_CONTEXT},
    Codes{Status::ContextDestroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED},
    Codes{Status::InvalidHandle, CUDA_ERROR_INVALID_HANDLE},
    Codes{Status::IllegalState, CUDA_ERROR_ILLEGAL_STATE},
    Codes{Status::NotPermitted, CUDA_ERROR_NOT_PERMITTED},
    Codes{Status::NotReady, CUDA_ERROR_NOT_READY},
    Codes{Status::NotFound, CUDA_ERROR_NOT_FOUND},
    Codes{Status::FileNotFound, CUDA_ERROR_FILE_NOT_FOUND},
    Codes{Status::InvalidFunction, CUDA_ERROR_INVALID_HANDLE, cudaErrorInvalidDeviceFunction},
    Codes{Status::InvalidSymbol, CUDA_ERROR_NOT_FOUND, cudaErrorInvalidSymbol},
    Codes{Status::InvalidPitch, CUDA_ERROR_INVALID_VALUE, cudaErrorInvalidPitchValue},
    Codes{Status::InvalidDirection, CUDA_ERROR_INVALID_VALUE, cudaErrorInvalidMemcpyDirection},
    Codes{Status::InvalidChannelFormat, CUDA_ERROR_INVALID_VALUE,
          cudaErrorInvalidChannelDescriptor},
    Codes{Status::InvalidFilter, CUDA_ERROR_INVALID_VALUE, cudaErrorInvalidFilterSetting},
    Codes{Status::UnsupportedLimit, CUDA_ERROR_UNSUPPORTED_LIMIT},
    Codes{Status::PeerAlreadyEnabled, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED},
    Codes{Status::PeerNotEnabled, CUDA_ERROR_PEER_ACCESS_NOT_ENABLED},
    Codes{Status::AlreadyRegistered, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED},
    Codes{Status::NotRegistered, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED},
    Codes{Status::CaptureUnsupported, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED},
    Codes{Status::CaptureInvalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED},
    Codes{Status::CaptureMerge, CUDA_ERROR_STREAM_CAPTURE_MERGE},
    Codes{Status::CaptureUnmatched, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED},
    Codes{Status::CaptureUnjoined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED},
    Codes{Status::CaptureIsolation, CUDA_ERROR_STREAM_CAPTURE_ISOLATION},
    Codes{Status::CaptureImplicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT},
    Codes{Status::CapturedEvent, CUDA_ERROR_CAPTURED_EVENT},
    Codes{Status::CaptureWrongThread, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD},
    Codes{Status::GraphUpdateFailed, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE},
    Codes{Status::LossyQuery, CUDA_ERROR_LOSSY_QUERY},
    Codes{Status::InvalidImage, CUDA_ERROR_INVALID_IMAGE},
    Codes{Status::NoPtx, CUDA_ERROR_NO_BINARY_FOR_GPU},
    Codes{Status::InvalidPtx, CUDA_ERROR_INVALID_PTX},
    Codes{Status::UnsupportedPtx, CUDA_ERROR_NOT_SUPPORTED},
    Codes{Status::UnsupportedPtxVersion, CUDA_ERROR_UNSUPPORTED_PTX_VERSION},
    Codes{Status::UnresolvedSymbol, CUDA_ERROR_INVALID_PTX},
    Codes{Status::CompilerFailed, CUDA_ERROR_INVALID_PTX},
    Codes{Status::InvalidConfiguration, CUDA_ERROR_INVALID_VALUE, cudaErrorInvalidConfiguration},
    Codes{Status::OutOfResources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES},
    Codes{Status::MissingConfiguration, CUDA_ERROR_INVALID_VALUE, cudaErrorMissingConfiguration},
    Codes{Status::CooperativeTooLarge, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE},
    Codes{Status::InvalidClusterSize, CUDA_ERROR_INVALID_CLUSTER_SIZE},
    Codes{Status::IllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS},
    Codes{Status::IllegalInstruction, CUDA_ERROR_ILLEGAL_INSTRUCTION},
    Codes{Status::AssertionFailed, CUDA_ERROR_ASSERT},
    Codes{Status::LaunchFailed, CUDA_ERROR_LAUNCH_FAILED},
};

/// Takes cudaErrorInvalidPc or CUDA_ERROR_INVALID_PC, and gives "invalid pc".
std::string wordsOf(std::string_view name) {
  name.remove_prefix(name.starts_with("CUDA") ? sizeof "CUDA_ERROR" : sizeof "cudaError" - 1);
  std::string words;
  char previous = '\0';
  for (const char letter : name) {
    if (std::isupper(letter) != 0 && std::islower(previous) != 0) {
      words += ' ';
    }
    words += letter == '_' ? ' ' : static_cast<char>(std::tolower(letter));
    previous = letter;
  }
  return words;
}

struct DerivedDescriptions {
  std::mutex mutex;
  std::map<const char*, std::string> byName;
};

}  // namespace

int errorCode(Api api, Status status) {
  if (api == Api::Management) {
    return managementCode(status);
  }
  const auto* codes = std::ranges::find(kCodes, status, &Codes::status);
  require(codes != kCodes.end(), "every status has a code");
  const bool differs = api == Api::Runtime && codes->runtime != cudaSuccess;
  return differs ? static_cast<int>(codes->runtime) : static_cast<int>(codes->driver);
}

const char* errorName(std::span<const ErrorName> names, int code) {
  const auto found = std::ranges::find(names, code, &ErrorName::code);
  return found == names.end() ? nullptr : found->text;
}

const char* errorDescription(std::span<const ErrorName> names, int code) {
  const char* name = errorName(names, code);
  if (name == nullptr) {
    return nullptr;
  }
  if (const char* known = errorName(kDescriptions, code)) {
    return known;
  }
  auto& derived = processWide<DerivedDescriptions>();
  const std::scoped_lock lock(derived.mutex);
  return derived.byName.try_emplace(name, wordsOf(name)).first->second.c_str();
}

}  // namespace anywarp::api
