#include "math/kernels/upload.h"

#include "math/kernels/launch.h"
#include "math/kernels/upload_parameters.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kUploadPtx[]{
#embed "upload.ptx" suffix(, 0)
};

}  // namespace

void upload(const Stream& stream, std::span<const std::byte> table, Address destination) {
  constexpr size_t kMostBytes = sizeof UploadParameters::words;
  for (size_t first = 0; first < table.size(); first += kMostBytes) {
    const size_t bytes = std::min(kMostBytes, table.size() - first);
    UploadParameters given{destination + first, static_cast<uint32_t>(bytes / sizeof(uint32_t))};
    std::memcpy(given.words.data(), &table[first], bytes);
    launch(stream, {kUploadPtx, "upload", Type::I32}, {piecesOf(given.count, kBlockThreads)},
           given);
  }
}

}  // namespace anywarp::math
