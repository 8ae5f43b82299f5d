// What happens around every call into a math library.
#pragma once

#include <library_types.h>

#include <cstring>
#include <initializer_list>

#include "api/math/entry_table.h"
#include "math/operands.h"
#include "runtime/handles.h"

namespace anywarp::math {

/// Thrown for a code that only one library has.
struct LibraryStatus {
  int code;
  std::string reason = {};
};

/// Turns the exception being handled into a code, and prints its message if it is new.
int failure(const StatusCodes& codes, const char* function) noexcept;

/// A library's Decoder calls decode(), whose overloads check options and handles, and give ours.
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
  NewHandle(T** place)  // NOLINT(google-explicit-constructor)
      : place_(static_cast<void*>(place)) {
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
