#include "api/nvml/error_codes.h"

#include "nvml_api.h"

namespace anywarp {

int api::managementCode(Status status) {
  switch (status) {
    case Status::NotInitialized:
      return NVML_ERROR_UNINITIALIZED;
    case Status::InvalidValue:
      return NVML_ERROR_INVALID_ARGUMENT;
    case Status::NotSupported:
      return NVML_ERROR_NOT_SUPPORTED;
    case Status::NotFound:
      return NVML_ERROR_NOT_FOUND;
    default:
      return NVML_ERROR_UNKNOWN;
  }
}

const char* nvml::nvmlErrorString(nvmlReturn_t result) {
  switch (result) {
    case NVML_SUCCESS:
      return "Success";
    case NVML_ERROR_UNINITIALIZED:
      return "Uninitialized";
    case NVML_ERROR_INVALID_ARGUMENT:
      return "Invalid Argument";
    case NVML_ERROR_NOT_SUPPORTED:
      return "Not Supported";
    case NVML_ERROR_NO_PERMISSION:
      return "Insufficient Permissions";
    case NVML_ERROR_ARGUMENT_VERSION_MISMATCH:
      return "Argument Version Mismatch";
    case NVML_ERROR_NOT_FOUND:
      return "Not Found";
    case NVML_ERROR_INSUFFICIENT_SIZE:
      return "Insufficient Size";
    default:
      return "Unknown Error";
  }
}

}  // namespace anywarp
