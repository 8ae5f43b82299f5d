#pragma once

#include <bit>
#include <type_traits>

namespace anywarp::api {

template <typename A, typename B>
consteval bool sameLayout() {
  if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>) {
    return sameLayout<std::remove_pointer_t<A>, std::remove_pointer_t<B>>();
  } else if constexpr (requires { sizeof(A) + sizeof(B); }) {
    return sizeof(A) == sizeof(B) && alignof(A) == alignof(B);
  } else {
    return true;  // opaque
  }
}

template <typename ResultA, typename... A, typename ResultB, typename... B>
consteval bool sameParameters(ResultA (* /*a*/)(A...), ResultB (* /*b*/)(B...)) {
  if constexpr (sizeof...(A) == sizeof...(B)) {
    return (sameLayout<A, B>() && ...);
  } else {
    return false;
  }
}

/// Passes an argument of the runtime API as its twin in the driver API.
template <typename To, typename From>
To abiCast(From value) {
  static_assert(sameLayout<To, From>());
  return std::bit_cast<To>(value);  // NOLINT(bugprone-bitwise-pointer-cast): checked above
}

}  // namespace anywarp::api
