// Writes fatbins, as nvcc lays them out.
#pragma once

#include <lz4.h>
#include <zstd.h>

#include <cstring>
#include <string>
#include <vector>

#include "image/fatbin.h"

namespace anywarp::image {

struct Part {
  std::string text;
  uint32_t architecture = 80;
  Compression compression = Compression::None;
  bool isPtx = true;
  uint64_t flags = 0;
};

template <typename T>
void put(std::string& bytes, size_t offset, T value) {
  std::memcpy(bytes.data() + offset, &value, sizeof value);
}

inline std::string packed(const std::string& text, Compression compression) {
  std::string bytes(2 * text.size() + 128, '\0');
  if (compression == Compression::Lz4) {
    bytes.resize(LZ4_compress_default(text.data(), bytes.data(), text.size(), bytes.size()));
  } else if (compression == Compression::Zstd) {
    bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), text.data(), text.size(), 3));
  } else {
    bytes = text;
  }
  return bytes;
}

inline std::string fatbin(const std::vector<Part>& parts) {
  std::string bytes(16, '\0');
  for (const Part& part : parts) {
    const std::string text = part.text + '\0';
    std::string payload = packed(text, part.compression);
    std::string header(64, '\0');
    put<uint16_t>(header, 0, part.isPtx ? 1 : 2);
    put<uint32_t>(header, 4, header.size());
    put<uint32_t>(header, 28, part.architecture);
    put<uint64_t>(header, 40, part.flags);
    if (part.compression != Compression::None) {
      put<uint32_t>(header, 16, payload.size());
      put<uint64_t>(header, 40, part.compression == Compression::Lz4 ? 0x2000 : 0x8000);
      put<uint64_t>(header, 56, text.size());
    }
    payload.resize((payload.size() + 7) / 8 * 8);
    put<uint64_t>(header, 8, payload.size());
    bytes += header + payload;
  }
  put<uint32_t>(bytes, 0, kFatbinMagic);
  put<uint16_t>(bytes, 4, 1);
  put<uint16_t>(bytes, 6, 16);
  put<uint64_t>(bytes, 8, bytes.size() - 16);
  return bytes;
}

/// As in fatbinary_section.h.
struct Wrapper {
  uint32_t magic = 0x466243B1;
  uint32_t version = 1;
  const void* fatbin = nullptr;
  const void* const* linked = nullptr;
};

}  // namespace anywarp::image
