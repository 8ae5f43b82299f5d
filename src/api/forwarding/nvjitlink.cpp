// nvJitLink. PTX inputs are bundled, as by the driver's linker. LTO IR goes to NVIDIA's copy, which
// turns it into PTX. The "cubin" is all of that PTX.
#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/forwarding/original.h"
#include "image/image.h"
#include "support/error.h"
#include "support/log.h"
#include "support/settings.h"

namespace anywarp::api {

// From nvJitLink.h, whose package would bring the whole library into the build environment.
enum class Result { Success = 0, InvalidInput = 3, Internal = 6, NullInput = 10 };
enum class Input { LtoIr = 3 };

namespace {

/// NVIDIA's first release of a major version names the functions that all later ones keep.
template <typename... Arguments>
Result forward(std::string_view function, Arguments... arguments) {
  const std::string name = formatted("__nvJitLink{}_{}_0", function, ANYWARP_MAJOR);
  auto* found = original<Result(Arguments...)>(name.c_str());
  return found != nullptr ? found(arguments...) : Result::Internal;
}

class Linker {
 public:
  explicit Linker(std::vector<std::string> options) : options_(std::move(options)) {}
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;
  ~Linker() {
    if (optimizer_ != nullptr) {
      forward("Destroy", &optimizer_);
    }
  }

  /// `read` finds the input's PTX. `hand` gives the input to NVIDIA's copy instead.
  Result add(Input type, const char* name, auto read, auto hand) {
    if (type != Input::LtoIr) {
      try {
        std::ranges::move(read(settings().computeCapability), std::back_inserter(units_));
        return Result::Success;
      } catch (const Error& error) {
        if (std::ranges::count(options_, "-lto") == 0) {
          errors =
              formatted("{}: {}", name != nullptr ? name : "an input of nvJitLink", error.what());
          logLine(LogLevel::Error, "{}", errors);
          return Result::InvalidInput;
        }
      }
    }
    const Result started = startOptimizer();
    return noted(started == Result::Success ? hand(optimizer_) : started);
  }

  Result complete() {
    if (optimizer_ != nullptr) {
      std::string ptx;
      Result result = forward("Complete", optimizer_);
      result = result == Result::Success ? fetch("GetLinkedPtx", ptx) : result;
      if (noted(result) != Result::Success) {
        return result;
      }
      units_.push_back(std::move(ptx));
    }
    output = image::bundle(units_);
    return units_.empty() ? Result::InvalidInput : Result::Success;
  }

  std::string output;
  std::string errors;
  std::string information;

 private:
  Result startOptimizer() {
    if (optimizer_ != nullptr) {
      return Result::Success;
    }
    std::vector<const char*> options{"-ptx"};
    for (const std::string& option : options_) {
      options.push_back(option.c_str());
    }
    return forward("Create", &optimizer_, static_cast<uint32_t>(options.size()), options.data());
  }

  Result fetch(std::string_view function, std::string& text) const {
    size_t bytes = 0;
    Result result = forward(formatted("{}Size", function), optimizer_, &bytes);
    text.assign(bytes, '\0');
    if (result == Result::Success && bytes > 0) {
      result = forward(function, optimizer_, text.data());
    }
    text.resize(std::strlen(text.c_str()));
    return result;
  }

  Result noted(Result result) {
    if (optimizer_ != nullptr) {
      fetch("GetErrorLog", errors);
      fetch("GetInfoLog", information);
    }
    return result;
  }

  std::vector<std::string> options_;
  image::Units units_;
  void* optimizer_ = nullptr;  // NVIDIA's handle
};

Result guarded(bool argumentsPresent, auto action) noexcept {
  try {
    return argumentsPresent ? action() : Result::NullInput;
  } catch (...) {
    return Result::Internal;
  }
}

/// An empty text has no terminator, so that a program can tell that there is none.
Result storeSize(void* handle, std::string Linker::* text, size_t* bytes) {
  const auto* linker = static_cast<const Linker*>(handle);
  return guarded(linker != nullptr && bytes != nullptr, [&] {
    *bytes = (linker->*text).empty() ? 0 : (linker->*text).size() + 1;
    return Result::Success;
  });
}

Result storeBytes(void* handle, std::string Linker::* text, void* output) {
  const auto* linker = static_cast<const Linker*>(handle);
  return guarded(linker != nullptr && output != nullptr, [&] {
    if (!(linker->*text).empty()) {
      std::memcpy(output, (linker->*text).c_str(), (linker->*text).size() + 1);
    }
    return Result::Success;
  });
}

}  // namespace

#define EXPORTED [[gnu::visibility("default")]]

extern "C" {

EXPORTED Result nvJitLinkCreate(void** handle, uint32_t count, const char* const* options) {
  return guarded(handle != nullptr && (count == 0 || options != nullptr), [&] {
    *handle =
        std::make_unique<Linker>(std::vector<std::string>(options, options + count)).release();
    return Result::Success;
  });
}

EXPORTED Result nvJitLinkDestroy(void** handle) {
  return guarded(handle != nullptr && *handle != nullptr, [&] {
    const std::unique_ptr<Linker> owner(static_cast<Linker*>(std::exchange(*handle, nullptr)));
    return Result::Success;
  });
}

EXPORTED Result nvJitLinkAddData(void* handle, Input type, const void* data, size_t bytes,
                                 const char* name) {
  return guarded(handle != nullptr && data != nullptr, [&] {
    const std::string_view image(static_cast<const char*>(data), bytes);
    return static_cast<Linker*>(handle)->add(
        type, name, [&](uint32_t capability) { return image::ptxInBytes(image, capability); },
        [&](void* optimizer) { return forward("AddData", optimizer, type, data, bytes, name); });
  });
}

EXPORTED Result nvJitLinkAddFile(void* handle, Input type, const char* path) {
  return guarded(handle != nullptr && path != nullptr, [&] {
    return static_cast<Linker*>(handle)->add(
        type, path, [&](uint32_t capability) { return image::ptxInFile(path, capability); },
        [&](void* optimizer) { return forward("AddFile", optimizer, type, path); });
  });
}

EXPORTED Result nvJitLinkComplete(void* handle) {
  return guarded(handle != nullptr, [&] { return static_cast<Linker*>(handle)->complete(); });
}

EXPORTED Result nvJitLinkVersion(unsigned* major, unsigned* minor) {
  auto* function = original<Result(unsigned*, unsigned*)>(__func__);
  return function != nullptr ? function(major, minor) : Result::Internal;
}

EXPORTED Result nvJitLinkGetLinkedCubinSize(void* handle, size_t* bytes) {
  return storeSize(handle, &Linker::output, bytes);
}

EXPORTED Result nvJitLinkGetLinkedCubin(void* handle, void* output) {
  return storeBytes(handle, &Linker::output, output);
}

EXPORTED Result nvJitLinkGetLinkedPtxSize(void* handle, size_t* bytes) {
  return storeSize(handle, &Linker::output, bytes);
}

EXPORTED Result nvJitLinkGetLinkedPtx(void* handle, void* output) {
  return storeBytes(handle, &Linker::output, output);
}

EXPORTED Result nvJitLinkGetErrorLogSize(void* handle, size_t* bytes) {
  return storeSize(handle, &Linker::errors, bytes);
}

EXPORTED Result nvJitLinkGetErrorLog(void* handle, void* output) {
  return storeBytes(handle, &Linker::errors, output);
}

EXPORTED Result nvJitLinkGetInfoLogSize(void* handle, size_t* bytes) {
  return storeSize(handle, &Linker::information, bytes);
}

EXPORTED Result nvJitLinkGetInfoLog(void* handle, void* output) {
  return storeBytes(handle, &Linker::information, output);
}

// The header's inline functions call a name that holds its release: __nvJitLinkCreate_12_4.
#define ALIAS(name, major, minor) \
  EXPORTED [[gnu::alias(#name)]] decltype(name) __##name##_##major##_##minor;
// clang-format off
#define ALIASES_FOR(name, major)                                                          \
  ALIAS(name, major, 0) ALIAS(name, major, 1) ALIAS(name, major, 2) ALIAS(name, major, 3) \
  ALIAS(name, major, 4) ALIAS(name, major, 5) ALIAS(name, major, 6) ALIAS(name, major, 7) \
  ALIAS(name, major, 8) ALIAS(name, major, 9)
// clang-format on
#define ALIASES(name) ALIASES_FOR(name, ANYWARP_MAJOR)

ALIASES(nvJitLinkCreate)
ALIASES(nvJitLinkDestroy)
ALIASES(nvJitLinkAddData)
ALIASES(nvJitLinkAddFile)
ALIASES(nvJitLinkComplete)
ALIASES(nvJitLinkGetLinkedCubinSize)
ALIASES(nvJitLinkGetLinkedCubin)
ALIASES(nvJitLinkGetLinkedPtxSize)
ALIASES(nvJitLinkGetLinkedPtx)
ALIASES(nvJitLinkGetErrorLogSize)
ALIASES(nvJitLinkGetErrorLog)
ALIASES(nvJitLinkGetInfoLogSize)
ALIASES(nvJitLinkGetInfoLog)

}  // extern "C"

}  // namespace anywarp::api
