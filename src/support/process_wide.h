#pragma once

namespace anywarp {

/// The process's one T. It is made on first use and never destroyed, because programs call us
/// before our constructors have run and after our destructors would have.
template <typename T>
T& processWide() {
  static T* const instance = new T();
  return *instance;
}

}  // namespace anywarp
