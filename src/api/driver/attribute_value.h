// The value of a stream's or a kernel node's attribute. Before CUDA 11.8 its union had no padding,
// so a program may have room only for the largest member.
#pragma once

#include <cstring>

#include "driver_api.h"
#include "runtime/hints.h"
#include "runtime/rejection.h"

namespace anywarp::api {

inline constexpr size_t kAttributeValueBytes = sizeof(CUaccessPolicyWindow);

inline CUlaunchAttributeValue attributeValueAt(const CUlaunchAttributeValue* given) {
  expect(given != nullptr);
  CUlaunchAttributeValue value{};
  std::memcpy(&value, given, kAttributeValueBytes);
  return value;
}

inline void storeAttributeValue(CUlaunchAttributeValue* output, const Hints::mapped_type& value) {
  expect(output != nullptr);
  std::memcpy(output, value.data(), kAttributeValueBytes);
}

}  // namespace anywarp::api
