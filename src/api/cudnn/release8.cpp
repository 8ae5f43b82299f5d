#include "api/cudnn/release8.h"

#include <algorithm>
#include <array>

namespace anywarp::math::cudnn {
namespace {

struct OldStatus {
  const char* name;
  int current;
};

/// In the order of cuDNN 8's numbers. cuDNN 9's headers still have each name.
#define ANYWARP_STATUS(name) \
  OldStatus { #name, name }
constexpr std::array kOldStatuses{
    ANYWARP_STATUS(CUDNN_STATUS_SUCCESS),
    ANYWARP_STATUS(CUDNN_STATUS_NOT_INITIALIZED),
    ANYWARP_STATUS(CUDNN_STATUS_ALLOC_FAILED),
    ANYWARP_STATUS(CUDNN_STATUS_BAD_PARAM),
    ANYWARP_STATUS(CUDNN_STATUS_INTERNAL_ERROR),
    ANYWARP_STATUS(CUDNN_STATUS_INVALID_VALUE),
    ANYWARP_STATUS(CUDNN_STATUS_ARCH_MISMATCH),
    ANYWARP_STATUS(CUDNN_STATUS_MAPPING_ERROR),
    ANYWARP_STATUS(CUDNN_STATUS_EXECUTION_FAILED),
    ANYWARP_STATUS(CUDNN_STATUS_NOT_SUPPORTED),
    ANYWARP_STATUS(CUDNN_STATUS_LICENSE_ERROR),
    ANYWARP_STATUS(CUDNN_STATUS_RUNTIME_PREREQUISITE_MISSING),
    ANYWARP_STATUS(CUDNN_STATUS_RUNTIME_IN_PROGRESS),
    ANYWARP_STATUS(CUDNN_STATUS_RUNTIME_FP_OVERFLOW),
    ANYWARP_STATUS(CUDNN_STATUS_VERSION_MISMATCH),
};
#undef ANYWARP_STATUS

}  // namespace

int statusInRelease8(int status) {
  const auto numberOf = [](int wanted) {
    return static_cast<int>(std::ranges::find(kOldStatuses, wanted, &OldStatus::current) -
                            kOldStatuses.begin());
  };
  if (const int number = numberOf(status); number < std::ssize(kOldStatuses)) {
    return number;
  }
  // A newer status is a case of its category. The lowest category has no status of its own.
  return numberOf(status < CUDNN_STATUS_BAD_PARAM ? CUDNN_STATUS_VERSION_MISMATCH
                                                  : CUDNN_STATUS_CATEGORY(status));
}

const char* nameInRelease8(int status) {
  return status >= 0 && status < std::ssize(kOldStatuses) ? kOldStatuses[status].name
                                                          : "CUDNN_UNKNOWN_STATUS";
}

}  // namespace anywarp::math::cudnn
