// A binding says which of our functions serves a function of NVIDIA's headers:
//
//   void symm(Type type, Symmetry symmetry, Handle& handle, Side side, ...) { ... }
//   SERVE(cublasChemm_v2, symm, Type::C32, Symmetry::Hermitian);
//
// Ours gets the values after its name, and then each of the program's arguments, as the library's
// Decoder converts it. It throws to fail. A function without a binding answers "not supported".
//
// A library's arguments.h declares what its bindings use: Decoder, kStatusCodes, and the versions,
// which the generator defines from the headers.
#pragma once

#include "api/coverage.h"
#include "api/math/entry_point.h"

#define SERVE(name, ...) BIND(, name, ENTRY_POINT(name, __VA_ARGS__))
/// For a function that has no effect.
#define ACCEPT(name, ...) BIND(NO_EFFECT, name, ENTRY_POINT(name, __VA_ARGS__))

/// For the precisions of one function, in the order of these letters. Ours gets a Type first.
#define SERVE_SD(s, d, function, ...)                       \
  SERVE(s, function, Type::F32 __VA_OPT__(, ) __VA_ARGS__); \
  SERVE(d, function, Type::F64 __VA_OPT__(, ) __VA_ARGS__)
#define SERVE_CZ(c, z, function, ...)                       \
  SERVE(c, function, Type::C32 __VA_OPT__(, ) __VA_ARGS__); \
  SERVE(z, function, Type::C64 __VA_OPT__(, ) __VA_ARGS__)
#define SERVE_SDCZ(s, d, c, z, ...) \
  SERVE_SD(s, d, __VA_ARGS__);      \
  SERVE_CZ(c, z, __VA_ARGS__)

/// Ours gets a Version first: that of the release that the program linked.
#define SERVE_BY_RELEASE(name, function)                                \
  BIND(, name, ENTRY_POINT(name, function, Linked<kVersionInCuda11>{}), \
       ENTRY_POINT(name, function, Linked<kVersionInCuda12>{}),         \
       ENTRY_POINT(name, function, Linked<kVersionInCuda13>{}))

// The rest is for the macros above. The generator finds `bindings` in the objects' symbol tables.
// NOLINTBEGIN(bugprone-macro-parentheses)
// clang-format off
#define BIND(mark, name, ...)                                         \
  namespace theirs { using name = decltype(signatureOf(name)); }      \
  namespace exports { constexpr Export name(#name, kStatusCodes); }   \
  namespace bindings { mark extern const Binding name(__VA_ARGS__); } \
  static_assert(true)

#define ENTRY_POINT(name, ours, ...)                                                            \
  reinterpret_cast<void*>(&decltype(                                                            \
      match<Decoder>(theirs::name(), afterFixing(signatureOf(ours) __VA_OPT__(,) __VA_ARGS__))) \
      ::call<exports::name, ours __VA_OPT__(,) __VA_ARGS__>)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
