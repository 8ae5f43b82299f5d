// Makes the entry point of a binding, from the types of NVIDIA's function and of ours.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "api/math/call.h"
#include "math/stream.h"

namespace anywarp::math {

/// The type of a parameter that is neither checked nor needed, such as a workspace.
struct Unused {};

template <typename Function>
struct UnlessNull {
  Function* function;
  int result;
};

/// In a binding, it stands for a function that is not called if the first argument is null. The
/// program then gets `result`. tests/conformance holds these against NVIDIA's libraries.
template <typename Function>
constexpr UnlessNull<Function> unlessNull(Function* function, int result) {
  return {function, result};
}

/// Stands for a Version, whose numbers are known only to the generated table.
template <const Version& version>
struct Linked {
  operator Version() const { return version; }  // NOLINT(google-explicit-constructor)
};

/// A function of NVIDIA's headers.
struct Export {
  consteval Export(const char* name, const StatusCodes& codes) : name(name), codes(codes) {
    char* end = title.data();
    for (const char* rest = name; *rest != '\0' && __builtin_strcmp(rest, "_v2") != 0; ++rest) {
      *end++ = *rest;
    }
    *end = '\0';
  }

  const char* name;
  const StatusCodes& codes;
  /// As programs write it, without a last `_v2`.
  std::array<char, 64> title{};
};

template <typename Decoder, typename Argument, typename Parameter>
concept ConvertsTo = std::is_same_v<Parameter, Unused> || std::is_same_v<Parameter, Argument> ||
                     std::is_convertible_v<decltype(Decoder::decode(0, Argument())), Parameter>;

template <typename Decoder, typename Parameter, typename Argument>
Parameter convert(int position, Argument argument) {
  if constexpr (std::is_same_v<Parameter, Unused>) {
    return {};
  } else if constexpr (std::is_same_v<Parameter, Argument>) {
    return argument;
  } else {
    return static_cast<Parameter>(Decoder::decode(position, argument));
  }
}

/// The type of a parameter through which the program hears of a failure, besides the status.
template <typename Parameter>
concept ReportsFailure = requires { &Parameter::reportFailure; };

template <typename Parameter>
void reportFailure(auto handle, auto argument) noexcept {
  if constexpr (ReportsFailure<Parameter>) {
    Parameter::reportFailure(handle, argument);
  }
}

auto firstOf(auto first, auto... /*others*/) { return first; }

template <typename Result, typename... Parameters>
struct Signature {};

template <typename Decoder, typename Theirs, typename Ours, typename Positions>
struct EntryPoint;

template <typename Decoder, typename Answer, typename... Arguments, typename Result,
          typename... Parameters, int... positions>
struct EntryPoint<Decoder, Signature<Answer, Arguments...>, Signature<Result, Parameters...>,
                  std::integer_sequence<int, positions...>> {
  /// The one place where exceptions become codes. There are 1,500 of these, and optimizing them
  /// would only slow the build.
  template <const Export& exported, auto function, auto... fixed>
  [[clang::optnone]] static Answer call(Arguments... arguments) noexcept {
    if constexpr (!std::is_pointer_v<decltype(function)>) {
      return firstOf(arguments...) == nullptr
                 ? static_cast<Answer>(function.result)
                 : call<exported, function.function, fixed...>(arguments...);
    } else {
      enterCall(exported.title.data());
      try {
        if constexpr (std::is_void_v<Result>) {
          function(fixed..., convert<Decoder, Parameters>(positions, arguments)...);
          return Answer();
        } else {
          return function(fixed..., convert<Decoder, Parameters>(positions, arguments)...);
        }
      } catch (...) {
        if constexpr ((ReportsFailure<Parameters> || ...)) {
          const auto handle = firstOf(arguments...);
          (reportFailure<Parameters>(handle, arguments), ...);
        }
        [[maybe_unused]] const int code = failure(exported.codes, exported.name);
        if constexpr (std::is_void_v<Result>) {
          return static_cast<Answer>(code);
        } else {
          return Answer();
        }
      }
    }
  }
};

// These only compute types. As functions, they fail at the line of a binding that does not fit.

template <typename Result, typename... Parameters>
Signature<Result, Parameters...> signatureOf(Result (*function)(Parameters...));
template <typename Result, typename... Parameters>
Signature<Result, Parameters...> signatureOf(UnlessNull<Result(Parameters...)> function);

/// The signature that is left once the first parameters have these values.
template <typename Result, typename... Parameters>
Signature<Result, Parameters...> afterFixing(Signature<Result, Parameters...> signature);
template <typename Result, typename First, typename... Parameters>
auto afterFixing(Signature<Result, First, Parameters...> signature,
                 std::type_identity_t<First> value, auto... values)
    -> decltype(afterFixing(Signature<Result, Parameters...>(), values...));

template <typename Decoder, typename Answer, typename... Arguments, typename Result,
          typename... Parameters>
  requires(sizeof...(Arguments) == sizeof...(Parameters)) &&
          (ConvertsTo<Decoder, Arguments, Parameters> && ...)
EntryPoint<Decoder, Signature<Answer, Arguments...>, Signature<Result, Parameters...>,
           std::make_integer_sequence<int, sizeof...(Arguments)>>
match(Signature<Answer, Arguments...> theirs, Signature<Result, Parameters...> ours);

}  // namespace anywarp::math
