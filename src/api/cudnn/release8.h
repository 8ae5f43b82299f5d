// cuDNN 8 has cuDNN 9's types and parameters, but numbers its statuses otherwise. The generated
// table of libcudnn.so.8 is made of these.
#pragma once

#include <cudnn.h>

#include <type_traits>

#include "api/math/entry_table.h"

namespace anywarp::math::cudnn {

int statusInRelease8(int status);

template <typename Function, const Binding& binding>
struct InRelease8;

template <typename Result, typename... Arguments, const Binding& binding>
struct InRelease8<Result(Arguments...), binding> {
  static auto call(Arguments... arguments) noexcept {
    auto* const function = reinterpret_cast<Result (*)(Arguments...)>(binding.cuda11);
    if constexpr (std::is_same_v<Result, cudnnStatus_t>) {
      return statusInRelease8(function(arguments...));
    } else {
      return function(arguments...);
    }
  }
};

/// cudnnGetErrorString's answer.
const char* nameInRelease8(int status);

}  // namespace anywarp::math::cudnn
