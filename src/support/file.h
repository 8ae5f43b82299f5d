#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace anywarp {

/// Owns a file descriptor. A failure leaves its cause in errno.
class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(other.release()) {}
  File& operator=(File other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  int release() { return std::exchange(descriptor_, -1); }

  [[nodiscard]] bool write(std::string_view bytes) const;
  /// Returns nothing unless there are that many bytes.
  std::optional<std::string> read(size_t count) const;

 private:
  int descriptor_ = -1;
};

/// The contents of a regular file.
std::optional<std::string> readFile(const std::string& path);

/// The folder of the program or library that this code is linked into, without symbolic links.
const std::string& ownFolder();

/// lib/anywarp, which holds all of anywarp but the command.
std::string installationFolder();

}  // namespace anywarp
