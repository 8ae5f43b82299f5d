#include "loader/library_name.h"

#include "loader/text.h"

namespace anywarp::loader {
namespace {

/// Python wheels bundle libraries under names such as libcudart-d0da41ae.so.12.
std::string_view withoutHash(std::string_view stem) {
  constexpr size_t kHashDigits = 8;
  const size_t dash = stem.find_last_not_of("0123456789abcdef");
  return stem.size() - dash == kHashDigits + 1 && stem[dash] == '-' ? prefixOf(stem, dash) : stem;
}

/// Two of CUDA 11's sonames have a minor version, which stayed the same up to 11.8.
std::string_view sonameVersion(std::string_view stem, std::string_view major) {
  if (major == ".11" && stem == "libcudart") {
    return ".11.0";
  }
  return major == ".11" && stem == "libnvrtc" ? ".11.2" : major;
}

}  // namespace

bool hasCudaName(std::string_view library) {
  const std::string_view name = withoutPrefix(library, library.rfind('/') + 1);
  const auto starts = [&](std::string_view prefix) { return startsWith(name, prefix); };
  return starts("libcu") || starts("libnv") || starts("libnccl") || starts("libnpp");
}

LibraryName parseLibraryName(std::string_view path) {
  const std::string_view name = withoutPrefix(path, path.rfind('/') + 1);
  const size_t extension = name.find(".so");
  if (extension == std::string_view::npos || !hasCudaName(name)) {
    return {};
  }
  const std::string_view version = withoutPrefix(name, extension + 3);
  const std::string_view stem = withoutHash(prefixOf(name, extension));
  return {stem, sonameVersion(stem, prefixOf(version, version.find('.', 1)))};
}

}  // namespace anywarp::loader
