// From the API's handles to the runtime's objects, and back.
#pragma once

#include <memory>
#include <span>

#include "driver_api.h"
#include "runtime/context.h"
#include "runtime/handles.h"

namespace anywarp {

class Function;

namespace api {

/// The thread's context. Under the runtime API, it binds the primary context if there is none.
Context& boundContext();
/// The same, and throws the context's sticky error.
Context& currentContext();
/// Null means the thread's.
Context& contextFor(CUcontext handle);

/// Takes the default streams' names too. Throws the sticky error of the stream's context.
std::shared_ptr<Stream> streamFor(CUstream handle);

/// Takes a CUfunction, a CUkernel or a kernel's host stub. The last two are resolved in `context`.
std::shared_ptr<Function> functionFor(const void* handle, Context& context);

template <typename Handle>
Handle handleTo(const void* object) {
  return static_cast<Handle>(const_cast<void*>(object));
}

/// Gives the program a handle to an object.
template <typename Handle>
void storeHandle(Handle* output, const void* object) {
  pointee(output) = handleTo<Handle>(object);
}

/// Makes a handle to an object that dies with its context.
template <typename T>
T* adopt(std::shared_ptr<T> object) {
  T* handle = handles<T>().add(std::move(object));
  handle->context().own(handle, [handle] { handles<T>().remove(handle); });
  return handle;
}

/// Undoes adopt().
template <typename T>
std::shared_ptr<T> disown(const void* handle) {
  std::shared_ptr<T> object = handles<T>().remove(handle);
  expect(object != nullptr, Status::InvalidHandle);
  object->context().forget(object.get());
  return object;
}

/// An array from the program, which may be null if it is empty.
template <typename T>
std::span<T> listOf(T* items, size_t count) {
  expect(items != nullptr || count == 0);
  return {items, count};
}

inline Address addressOf(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline void* pointerTo(Address address) { return reinterpret_cast<void*>(address); }

/// Cuts the text to fit, and ends it with a null.
void storeText(char* output, int64_t capacity, std::string_view text);

}  // namespace api
}  // namespace anywarp
