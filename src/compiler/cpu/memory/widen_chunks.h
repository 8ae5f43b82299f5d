// Loads where four lanes find all that they want in one or two *chunks* of 16 bytes, as in an array
// of small structs that several threads share. Each lane's bytes are then picked by a shuffle that
// stays within 16 bytes, the cheapest kind, and narrow members are picked a word at a time.
//
// It assumes that a byte can be read if it lies on a page that an active lane reads, and that the
// loads are weak, so that reading more than they name is no race.
#pragma once

#include "compiler/cpu/vectorize/widen.h"

namespace anywarp::compiler {

class ChunkLoad {
 public:
  /// None if some four lanes need more chunks.
  static std::optional<ChunkLoad> plan(const AccessGroup& group, const Shape& shape);

  /// Whether all that it reads is in a short run of bytes.
  bool isCompact() const;
  /// For a compact one: that run lies within a page, which one active lane proves to be there.
  llvm::Value* staysInOnePage(WarpBuilder& warp) const;

  /// It reads for inactive lanes too, and between the addresses of neighbouring lanes.
  WarpBuilder::Results loadWords(WarpBuilder& warp) const;
  /// Between the members' vectors and those words. Where paths merge, words are better: code that
  /// puts narrow members together again then folds away.
  WarpBuilder::Results split(llvm::IRBuilderBase& ir, llvm::ArrayRef<llvm::Value*> words) const;
  WarpBuilder::Results join(llvm::IRBuilderBase& ir, llvm::ArrayRef<llvm::Value*> members) const;

 private:
  static constexpr unsigned kQuadLanes = 4;
  /// In bytes from the base of the four lanes. The second may repeat the first.
  using Chunks = std::array<int64_t, 2>;

  ChunkLoad(const AccessGroup& group, const Shape& shape);

  /// A member's word, and its first bit there.
  std::pair<size_t, uint64_t> placeOf(size_t member) const;

  std::pair<int64_t, int64_t> bytesOf(unsigned firstLane, unsigned laneCount) const;
  std::optional<Chunks> cover(unsigned firstLane) const;
  llvm::Value* pickWord(llvm::IRBuilderBase& ir, llvm::ArrayRef<llvm::Value*> loaded,
                        int64_t displacement) const;

  const AccessGroup* group_;
  const Shape* shape_;
  llvm::SmallVector<int64_t> words_;  // their displacements
  std::array<Chunks, kWarpSize / kQuadLanes> quads_{};
};

}  // namespace anywarp::compiler
