// NVIDIA's own copy of the library that this one stands in for.
#pragma once

namespace anywarp::api {

/// Loads it on first use. Returns null, after a message, if it or the function cannot be found.
void* originalFunction(const char* name) noexcept;

template <typename Signature>
Signature* original(const char* name) {
  return reinterpret_cast<Signature*>(originalFunction(name));
}

}  // namespace anywarp::api
