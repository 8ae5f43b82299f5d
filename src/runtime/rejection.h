#pragma once

#include "support/error.h"

namespace anywarp {

/// Fails without a message, for what the status says in full. Programs probe for many of these.
[[noreturn]] inline void reject(Status status) { throw Error(status, ""); }

inline void expect(bool holds, Status otherwise = Status::InvalidValue) {
  if (!holds) {
    reject(otherwise);
  }
}

/// What a pointer from the program points to.
template <typename T>
T& pointee(T* pointer) {
  expect(pointer != nullptr);
  return *pointer;
}

/// Stores a result that the program need not ask for.
template <typename T, typename Value>
void storeIfWanted(T* output, const Value& value) {
  if (output != nullptr) {
    *output = value;
  }
}

}  // namespace anywarp
