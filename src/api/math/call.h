// What happens around every call into a math library. The generated entry points use it.
#pragma once

#include <library_types.h>

#include <cstring>
#include <initializer_list>

#include "math/operands.h"
#include "runtime/handles.h"

namespace anywarp::math {

/// A library's codes for the failures that all libraries have.
struct StatusCodes {
  int invalidValue;
  int invalidHandle;
  int outOfMemory;
  int notSupported;
  int executionFailed;
  int internalError;
};

/// Thrown for a code that only one library has.
struct LibraryStatus {
  int code;
  std::string reason = {};
};

/// Turns the exception being handled into a code, and prints its message if it is new.
int failure(const StatusCodes& codes, const char* function) noexcept;
/// Serves a function that we do not implement.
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
  int runtime() const { return cuda == 12 ? 12090 : 13000; }
};

/// Every argument passes through decode(). Its overloads check options and handles, and give ours.
template <typename T>
T decode(T argument) {
  return argument;
}

Type decode(cudaDataType type);
cudaDataType encode(Type type);

inline Address addressOf(const void* pointer) { return reinterpret_cast<Address>(pointer); }

/// Where a function puts a new handle, of any type.
class NewHandle {
 public:
  template <typename T>
  NewHandle(T** place) : place_(place) {  // NOLINT(google-explicit-constructor)
    expect(place != nullptr);
  }

  template <typename Object>
  void hold(Object object) const {
    const Address handle =
        addressOf(handles<Object>().add(std::make_shared<Object>(std::move(object))));
    std::memcpy(place_, &handle, sizeof handle);
  }

 private:
  void* place_;
};

/// The choices are in the order of their values, which start at `first`.
template <typename Option>
Option choose(const char* what, int value, std::initializer_list<Option> choices, int first = 0) {
  if (value < first || value >= first + std::ssize(choices)) {
    fail(Status::InvalidValue, "{} is not a valid {} here", value, what);
  }
  return choices.begin()[value - first];
}

void expectSizes(std::initializer_list<int64_t> sizes);

/// The least that is not zero, as programs allocate it and check that they got something.
template <typename... Size>
void reportWorkspace(std::initializer_list<int64_t> dimensions, Size*... sizes) {
  expectSizes(dimensions);
  ((pointee(sizes) = 16), ...);
}

}  // namespace anywarp::math
