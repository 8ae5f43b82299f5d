// What the math libraries' generated tables of entry points are made of.
#pragma once

#include <library_types.h>

#include <array>

namespace anywarp::math {

/// A function's entry points, for programs that linked the library of each CUDA.
struct Binding {
  constexpr explicit Binding(void* all) : cuda11(all), cuda12(all), cuda13(all) {}
  constexpr Binding(void* cuda11, void* cuda12, void* cuda13)
      : cuda11(cuda11), cuda12(cuda12), cuda13(cuda13) {}

  void* cuda11;
  void* cuda12;
  void* cuda13;
};

/// A library's codes for the failures that all libraries have.
struct StatusCodes {
  int invalidValue;
  int invalidHandle;
  int outOfMemory;
  int notSupported;
  int executionFailed;
  int internalError;
};

/// Serves a function that has no binding.
int refuse(const StatusCodes& codes, const char* function) noexcept;

/// Of the headers of the release that the program linked.
struct Version {
  int major;
  int minor;
  int patch;
  int cuda;

  /// As one number, in which a minor version counts a hundred.
  int number(int majorUnit) const { return major * majorUnit + minor * 100 + patch; }
  int property(libraryPropertyType part) const;
  /// As cudaRuntimeGetVersion gives it.
  int runtime() const { return std::array{11080, 12090, 13000}.at(cuda - 11); }
};

}  // namespace anywarp::math
