// CUDA arrays: the storage behind textures and surfaces. Ours are plain rows of texels.
#pragma once

#include <memory>
#include <vector>

#include "protocol/texture.h"
#include "runtime/memory/allocation.h"

namespace anywarp {

struct ArrayShape {
  TexelFormat format;
  uint64_t width = 0;
  uint64_t height = 0;  // 0 for one dimension
  uint64_t depth = 0;   // 0 for fewer than three; else layers, times 6 for a cubemap
  bool layered = false;
  bool cubemap = false;
  unsigned flags = 0;  // as the program gave them
};

inline constexpr uint32_t kCubeFaces = 6;
inline constexpr uint64_t kMaxArrayWidth = 131072;
inline constexpr uint64_t kMaxArrayHeight = 65536;
inline constexpr uint64_t kMaxArrayDepth = 16384;

class Array {
 public:
  /// Throws Status::InvalidValue for a shape that CUDA does not have.
  Array(Context& context, const ArrayShape& shape);

  Context& context() const { return context_; }
  const ArrayShape& shape() const { return shape_; }
  Extent extent() const { return extent_; }
  Pitched layout() const {
    return {buffer_.address(), extent_.rowBytes, extent_.rowBytes * extent_.rows};
  }

  /// It is a level of a mipmapped array, and dies with it.
  bool isLevel = false;

 private:
  Context& context_;
  ArrayShape shape_;
  Extent extent_;
  DeviceBuffer buffer_;
};

class MipmappedArray {
 public:
  /// The count is clamped to what the shape allows. The levels have handles.
  MipmappedArray(Context& context, const ArrayShape& shape, uint32_t levelCount);
  MipmappedArray(const MipmappedArray&) = delete;
  MipmappedArray& operator=(const MipmappedArray&) = delete;
  ~MipmappedArray();

  Context& context() const { return levels_.front()->context(); }
  const std::vector<std::shared_ptr<Array>>& levels() const { return levels_; }

 private:
  std::vector<std::shared_ptr<Array>> levels_;
};

}  // namespace anywarp
