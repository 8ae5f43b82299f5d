#include "math/blas/kernels/core_product.h"

#include <utility>

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kCoreProductPtx[]{
#embed "blas/core_product.ptx" suffix(, 0)
};

/// Each takes 32 bytes of a line.
struct CoreInstruction {
  Type factor;
  bool MatrixCores::* present;
  const char* form;
};

/// The product of floats is our own addition to PTX.
constexpr std::array kCoreInstructions = std::to_array<CoreInstruction>({
    {Type::F16, &MatrixCores::halves, "m16n8k16.row.col.f32.f16.f16.f32"},
    {Type::BF16, &MatrixCores::bfloats, "m16n8k16.row.col.f32.bf16.bf16.f32"},
    {Type::I8, &MatrixCores::bytes, "m16n8k32.row.col.s32.s8.s8.s32"},
    {Type::F32, &MatrixCores::floats, "m16n8k8.row.col.f32.f32.f32.f32"},
    {Type::F64, &MatrixCores::doubles, "m16n8k4.row.col.f64.f64.f64.f64"},
});
constexpr const char* kTf32Form = "m16n8k8.row.col.f32.tf32.tf32.f32";

constexpr int64_t kWarps = CoreProduct::kThreads / 32;

struct CoreTile {
  int64_t rows;
  int64_t columns;
};

constexpr std::array kCoreTiles =
    std::to_array<CoreTile>({{64, 64}, {128, 64}, {128, 128}, {256, 128}});

/// The largest whose sums fit the registers, unless it would be half empty or leave the card so.
CoreTile chooseTile(const Capabilities& device, const ProductParameters& given, int64_t rows,
                    bool oneTileDown) {
  const int64_t sumBytes = realOf(given.a.type) == Type::F64 ? 8 : 4;
  CoreTile best = kCoreTiles.front();
  for (const CoreTile tile : kCoreTiles) {
    const int64_t blocks = piecesOf(rows, tile.rows) * piecesOf(given.columns, tile.columns) *
                           given.count * given.pieces.count;
    const bool pays = tile.rows * tile.columns * sumBytes <= kWarps * device.matrices.sumBytes &&
                      2 * rows > tile.rows && 2 * given.columns > tile.columns &&
                      std::cmp_greater_equal(blocks, device.multiprocessors);
    if (pays || (oneTileDown && best.rows < rows)) {
      best = tile;
    }
  }
  return best;
}

enum class Reading : uint8_t { Elements, UnalignedChunks, AlignedChunks };

/// Chunks lie along its lines or across them. `step` is from one piece to the next.
Reading readingOf(const ProductParameters& given, const Elements& lines, int64_t step) {
  constexpr int64_t kMostPitch = 1 << 22;  // a tile's offsets have 32 bits
  const int64_t size = sizeOf(lines.type);
  const int64_t pitch = (lines.columnStep == 1 ? lines.rowStep : lines.columnStep) * size;
  if ((isComplex(lines.type) && !isBlasType(lines.type)) ||
      (lines.rowStep != 1 && lines.columnStep != 1) || pitch < CoreProduct::kChunkBytes ||
      pitch > kMostPitch) {
    return Reading::Elements;
  }
  // The kernel looks at the addresses in a list.
  const int64_t ofMembers =
      lines.listed ? 0 : lines.data | (given.count > 1 ? lines.stride * size : 0);
  const int64_t distances = pitch | ofMembers | lines.start * size | step * size;
  return distances % CoreProduct::kChunkBytes == 0 ? Reading::AlignedChunks
                                                   : Reading::UnalignedChunks;
}

/// Of unaligned or gathered factors. That takes a kernel of its own, and a device with more
/// registers than the smallest tile needs.
bool repaysReadingAhead(const Capabilities& device, const ProductParameters& given) {
  constexpr int64_t kLeastPanels = 4;
  constexpr int64_t kLeastSums = kCoreTiles.front().rows * kCoreTiles.front().columns;
  return given.depth * sizeOf(given.a.type) >= kLeastPanels * CoreProduct::kPanelBytes &&
         kWarps * device.matrices.sumBytes > kLeastSums * sizeOf(Type::F32);
}

}  // namespace

std::optional<ProductPlan> planOnCores(const Capabilities& device, const ProductParameters& given,
                                       const ProductWishes& wishes) {
  const Type type = given.a.type;
  const Type factor = isComplex(type) ? realOf(arithmeticOf(type)) : type;
  const auto* instruction = std::ranges::find(kCoreInstructions, factor, &CoreInstruction::factor);
  if (instruction == kCoreInstructions.end() || !(device.matrices.*instruction->present) ||
      given.b.type != type || given.depth > INT32_MAX) {
    return std::nullopt;
  }
  const int64_t rows = given.rows * (isComplex(type) ? 2 : 1);
  const CoreTile tile = chooseTile(device, given, rows, wishes.oneTileDown);
  const bool tf32 = type == Type::F32 && wishes.allowsTf32 && device.matrices.tf32;
  const Reading ofA = readingOf(given, given.a, given.pieces.aStep);
  const Reading ofB = readingOf(given, given.b, given.pieces.bStep);
  const bool isEager = repaysReadingAhead(device, given);
  const bool chunks =
      std::min(ofA, ofB) >= (isEager ? Reading::UnalignedChunks : Reading::AlignedChunks);
  const bool hasEpilogue = given.activation != EpilogueActivation::None ||
                           (given.rowAlphas.data | given.rowBetas.data | given.bias.data) != 0;
  KernelEntry kernel(kCoreProductPtx, formatted("product_{}x{}", tile.rows, tile.columns),
                     factor == Type::F64 ? Type::F64 : Type::F32);
  kernel.choose({{"product", tf32 ? kTf32Form : instruction->form},
                 {"roundsToTf32", tf32},
                 {"factorBytes", sizeOf(factor)},
                 {"partsOfElement", isComplex(type) ? 2 : 1},
                 {"factorType", type},
                 {"addendType", given.c.type},
                 {"resultType", given.d.type},
                 {"hasEpilogue", hasEpilogue},
                 {"gathers", given.gathers.a.hasTables()},
                 {"gathersBoth", given.gathers.a.hasTables() && given.gathers.b.hasTables()},
                 {"readsChunks", chunks},
                 {"readsSeveral", isEager && !chunks},
                 {"aIsAligned", chunks && ofA == Reading::AlignedChunks},
                 {"bIsAligned", chunks && ofB == Reading::AlignedChunks},
                 {"aAlongLines", chunks && given.a.columnStep == 1},
                 {"bAlongLines", chunks && given.b.columnStep == 1}});
  return ProductPlan{kernel, CoreProduct::kThreads,
                     piecesOf(rows, tile.rows) * piecesOf(given.columns, tile.columns)};
}

}  // namespace anywarp::math
