#pragma once

#include <array>
#include <cstdint>

namespace anywarp::math {

struct UploadParameters {
  static constexpr int kMostWords = 1000;

  uint64_t destination;
  uint32_t count;
  std::array<uint32_t, kMostWords> words;
};

}  // namespace anywarp::math
