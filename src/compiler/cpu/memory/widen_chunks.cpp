#include "compiler/cpu/memory/widen_chunks.h"

namespace anywarp::compiler {
namespace {

using llvm::Value;

constexpr int64_t kChunkBytes = 16;
constexpr int64_t kWordBytes = 4;
constexpr int64_t kPageBytes = 4096;
/// One such run in eight crosses into another page.
constexpr int64_t kCompactBytes = kPageBytes / 8;

}  // namespace

ChunkLoad::ChunkLoad(const AccessGroup& group, const Shape& shape)
    : group_(&group), shape_(&shape) {
  auto displacements = group.displacements;
  llvm::sort(displacements);
  for (const int64_t displacement : displacements) {
    if (words_.empty() || displacement + group.elementBytes() > words_.back() + kWordBytes) {
      words_.push_back(displacement);
    }
  }
}

std::pair<size_t, uint64_t> ChunkLoad::placeOf(size_t member) const {
  const int64_t displacement = group_->displacements[member];
  const auto* word = llvm::upper_bound(words_, displacement) - 1;
  return {word - words_.begin(), 8 * (displacement - *word)};
}

std::optional<ChunkLoad> ChunkLoad::plan(const AccessGroup& group, const Shape& shape) {
  const auto isNear = [](int64_t offset) { return llvm::isInt<31>(offset); };
  if (group.stores() || group.members[0]->isAtomic() || group.elementBytes() > kWordBytes ||
      shape.isVarying() || !llvm::all_of(shape.offsets, isNear)) {
    return std::nullopt;
  }
  ChunkLoad load(group, shape);
  for (auto [quad, chunks] : llvm::enumerate(load.quads_)) {
    const auto found = load.cover(quad * kQuadLanes);
    if (!found) {
      return std::nullopt;
    }
    chunks = *found;
  }
  return load;
}

std::pair<int64_t, int64_t> ChunkLoad::bytesOf(unsigned firstLane, unsigned laneCount) const {
  const auto [least, greatest] = offsetRange(shape_->offsets, firstLane, laneCount);
  const auto [nearest, farthest] = std::ranges::minmax(group_->displacements);
  return {least + nearest, greatest + farthest + group_->elementBytes()};
}

std::optional<ChunkLoad::Chunks> ChunkLoad::cover(unsigned firstLane) const {
  // What lies between two valid addresses that are less than a page apart is on their pages.
  auto safe = bytesOf(firstLane - firstLane % shape_->groupLanes, shape_->groupLanes);
  const auto own = bytesOf(firstLane, kQuadLanes);
  safe = safe.second - safe.first <= kPageBytes ? safe : own;
  if (safe.second - safe.first < kChunkBytes || safe.second - safe.first > kPageBytes) {
    return std::nullopt;
  }
  const int64_t first = std::min(own.first, safe.second - kChunkBytes);
  int64_t second = own.second;
  for (unsigned lane = firstLane; lane < firstLane + kQuadLanes; ++lane) {
    for (const int64_t displacement : group_->displacements) {
      const int64_t begin = shape_->offsets[lane] + displacement;
      second =
          begin + group_->elementBytes() > first + kChunkBytes ? std::min(second, begin) : second;
    }
  }
  if (second == own.second) {
    return Chunks{first, first};
  }
  return own.second - second <= kChunkBytes
             ? std::optional(Chunks{first, std::min(second, safe.second - kChunkBytes)})
             : std::nullopt;
}

bool ChunkLoad::isCompact() const {
  const auto [begin, end] = bytesOf(0, kWarpSize);
  return shape_->groupLanes == kWarpSize && end - begin <= kCompactBytes;
}

Value* ChunkLoad::staysInOnePage(WarpBuilder& warp) const {
  llvm::IRBuilderBase& ir = warp.ir;
  const auto [begin, end] = bytesOf(0, kWarpSize);
  Value* base = warp.values.base(group_->root, *shape_, 0);
  Value* first = ir.CreateAdd(ir.CreateTrunc(base, ir.getInt32Ty()), ir.getInt32(begin));
  return ir.CreateICmpULE(ir.CreateAnd(first, kPageBytes - 1),
                          ir.getInt32(kPageBytes - (end - begin)));
}

/// Bytes that no member has are zero.
Value* ChunkLoad::pickWord(llvm::IRBuilderBase& ir, llvm::ArrayRef<Value*> loaded,
                           int64_t displacement) const {
  constexpr int kBytes = kWarpSize * kWordBytes;
  llvm::SmallVector<int, kBytes> sources;
  uint32_t kept = 0;
  for (int index = 0; index < kBytes; ++index) {
    const int64_t byte = displacement + index % kWordBytes;
    const bool wanted = llvm::any_of(group_->displacements, [&](int64_t member) {
      return byte >= member && byte < member + group_->elementBytes();
    });
    kept |= wanted ? 0xFFU << 8 * (index % kWordBytes) : 0;
    const Chunks& chunks = quads_[index / kChunkBytes];
    const int64_t offset = shape_->offsets[index / kWordBytes] + byte;
    const int which = offset < chunks[0] + kChunkBytes ? 0 : 1;
    // A word starts with a wanted byte. One of poison would spoil it all.
    sources.push_back(wanted ? which * kBytes + index - index % kChunkBytes + offset - chunks[which]
                             : sources.back());
  }
  Value* bytes = ir.CreateShuffleVector(loaded[0], loaded[1], sources);
  return ir.CreateAnd(ir.CreateBitCast(bytes, warpType(ir.getInt32Ty())), kept);
}

WarpBuilder::Results ChunkLoad::loadWords(WarpBuilder& warp) const {
  llvm::IRBuilderBase& ir = warp.ir;
  llvm::Type* chunkType = llvm::FixedVectorType::get(ir.getInt8Ty(), kChunkBytes);
  std::array<Value*, 2> loaded{};
  for (auto [which, all] : llvm::enumerate(loaded)) {
    llvm::SmallVector<Value*> pieces;
    for (const auto [quad, chunks] : llvm::enumerate(quads_)) {
      Value* base = warp.values.base(group_->root, *shape_, quad * kQuadLanes);
      Value* pointer =
          ir.CreatePtrAdd(hostPointer(ir, base, group_->space()), ir.getInt64(chunks[which]));
      pieces.push_back(ir.CreateAlignedLoad(chunkType, pointer, llvm::Align(1)));
    }
    all = joinLanes(ir, pieces);
  }
  return llvm::to_vector<4>(
      llvm::map_range(words_, [&](int64_t word) { return pickWord(ir, loaded, word); }));
}

WarpBuilder::Results ChunkLoad::split(llvm::IRBuilderBase& ir, llvm::ArrayRef<Value*> words) const {
  llvm::Type* bits = warpType(ir.getIntNTy(8 * group_->elementBytes()));
  WarpBuilder::Results members;
  for (const auto [index, member] : llvm::enumerate(group_->members)) {
    const auto [word, shift] = placeOf(index);
    members.push_back(ir.CreateBitCast(ir.CreateTrunc(ir.CreateLShr(words[word], shift), bits),
                                       warpType(member->getType())));
  }
  return members;
}

WarpBuilder::Results ChunkLoad::join(llvm::IRBuilderBase& ir,
                                     llvm::ArrayRef<Value*> members) const {
  llvm::Type* bits = warpType(ir.getIntNTy(8 * group_->elementBytes()));
  llvm::Type* wide = warpType(ir.getInt32Ty());
  WarpBuilder::Results words(words_.size(), llvm::Constant::getNullValue(wide));
  for (const auto [index, member] : llvm::enumerate(members)) {
    const auto [word, shift] = placeOf(index);
    words[word] = ir.CreateOr(
        ir.CreateShl(ir.CreateZExt(ir.CreateBitCast(member, bits), wide), shift), words[word]);
  }
  return words;
}

}  // namespace anywarp::compiler
