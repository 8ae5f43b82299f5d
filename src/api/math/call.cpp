#include "api/math/call.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <unordered_set>

#include "support/log.h"
#include "support/process_wide.h"

namespace anywarp::math {
namespace {

/// In the order of Type.
constexpr std::array kDataTypes{CUDA_R_32F,  CUDA_R_64F,  CUDA_C_32F, CUDA_C_64F, CUDA_R_16F,
                                CUDA_R_16BF, CUDA_R_8I,   CUDA_R_8U,  CUDA_R_32I, CUDA_R_64I,
                                CUDA_C_16F,  CUDA_C_16BF, CUDA_C_8I};

/// A failure in a loop would repeat one line for ever.
void printOnce(const char* function, std::string_view reason) {
  constexpr size_t kRemembered = 4096;
  struct Printed {
    std::mutex mutex;
    std::unordered_set<size_t> hashes;
  };
  const std::string line =
      formatted("{}: {}{}", function, reason, reason.ends_with('.') ? "" : ".");
  auto& printed = processWide<Printed>();
  const std::scoped_lock lock(printed.mutex);
  if (printed.hashes.size() == kRemembered) {
    printed.hashes.clear();
  }
  if (printed.hashes.insert(std::hash<std::string>()(line)).second) {
    logLine(LogLevel::Error, "{}", line);
  }
}

int codeOf(const StatusCodes& codes, Status status) {
  switch (status) {
    case Status::InvalidValue:
    case Status::InvalidPitch:
      return codes.invalidValue;
    case Status::InvalidHandle:
    case Status::InvalidSetting:
    case Status::NotInitialized:
    case Status::NoDevice:
      return codes.invalidHandle;
    case Status::OutOfMemory:
      return codes.outOfMemory;
    case Status::NotSupported:
      return codes.notSupported;
    default:
      return codes.executionFailed;
  }
}

int codeOfException(const StatusCodes& codes, const char* function) {
  try {
    throw;
  } catch (const LibraryStatus& status) {
    if (!status.reason.empty()) {
      printOnce(function, status.reason);
    }
    return status.code;
  } catch (const Error& error) {
    if (*error.what() != '\0') {
      printOnce(function, error.what());
    }
    return codeOf(codes, error.status());
  } catch (const std::bad_alloc&) {
    return codes.outOfMemory;
  } catch (const std::exception& error) {
    printOnce(function, error.what());
    return codes.internalError;
  }
}

}  // namespace

int failure(const StatusCodes& codes, const char* function) noexcept {
  try {
    const int code = codeOfException(codes, function);
    logLine(LogLevel::Debug, "{} returns error {}", function, code);
    return code;
  } catch (...) {
    return codes.outOfMemory;  // there was none for the message
  }
}

int refuse(const StatusCodes& codes, const char* function) noexcept {
  try {
    fail(Status::NotSupported, "it is not supported. docs/math-coverage.md lists what is.");
  } catch (...) {
    return failure(codes, function);
  }
}

int Version::property(libraryPropertyType part) const {
  expect(part >= MAJOR_VERSION && part <= PATCH_LEVEL);
  return std::array{major, minor, patch}[part];
}

Type decode(cudaDataType type) {
  const auto* found = std::ranges::find(kDataTypes, type);
  if (found == kDataTypes.end()) {
    fail(Status::NotSupported, "the cudaDataType {} is not supported", static_cast<int>(type));
  }
  return static_cast<Type>(found - kDataTypes.begin());
}

cudaDataType encode(Type type) { return kDataTypes.at(static_cast<size_t>(type)); }

void expectSizes(std::initializer_list<int64_t> sizes) {
  for (const int64_t size : sizes) {
    if (size < 0) {
      fail(Status::InvalidValue, "a size is {}", size);
    }
  }
}

}  // namespace anywarp::math
