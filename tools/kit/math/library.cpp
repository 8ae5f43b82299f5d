#include "library.h"

#include <dlfcn.h>

#include <array>
#include <stdexcept>

namespace anywarp::kit {

SharedObject::SharedObject(std::initializer_list<const char*> names) {
  std::string reasons;
  for (const char* name : names) {
    handle_ = dlopen(name, RTLD_NOW);
    if (handle_ != nullptr) {
      return;
    }
    reasons.append(reasons.empty() ? "" : "; ").append(dlerror());
  }
  throw std::runtime_error(reasons);
}

void* SharedObject::find(const std::string& name) const {
  void* function = dlsym(handle_, name.c_str());
  if (function == nullptr) {
    throw std::runtime_error("this release has no " + name);
  }
  return function;
}

void SharedObject::expectZero(const std::string& name, int status) {
  if (status != 0) {
    throw std::runtime_error(name + " returned " + std::to_string(status));
  }
}

const void* zeroOrOne(Element element, int which) {
  static constexpr std::array kIntegers{0, 1};
  static constexpr std::array kFloats{0.0F, 1.0F};
  static constexpr std::array kDoubles{0.0, 1.0};
  if (element == Element::I8) {
    return &kIntegers.at(which);
  }
  return element == Element::F64 ? static_cast<const void*>(&kDoubles.at(which))
                                 : &kFloats.at(which);
}

}  // namespace anywarp::kit
