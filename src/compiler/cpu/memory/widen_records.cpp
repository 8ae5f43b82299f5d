// Neighbouring accesses of one lane, at addresses that are scattered across lanes. A gather costs
// the same for each element whatever its size, so a lane's *record* is moved whole.
#include "compiler/cpu/vectorize/widen.h"

namespace anywarp::compiler {
namespace {

using llvm::Value;
using Results = WarpBuilder::Results;

constexpr unsigned kQuadWords = 4;
constexpr unsigned kQuadBytes = 4 * kQuadWords;

/// Members of a group that lie within a power of two of bytes, and reach both its ends.
struct Record {
  int64_t begin = 0;
  unsigned bytes = 0;
  llvm::ArrayRef<unsigned> members;
};

/// The longest record that starts with the first of `members`, which are sorted by address.
Record firstRecord(const AccessGroup& group, llvm::ArrayRef<unsigned> members, unsigned mostBytes) {
  const int64_t size = group.elementBytes();
  const int64_t begin = group.displacements[members[0]];
  Record record{begin, group.elementBytes(), members.take_front()};
  for (size_t last = 1; last < members.size(); ++last) {
    const int64_t bytes = group.displacements[members[last]] + size - begin;
    const bool hasGap = bytes != static_cast<int64_t>(last + 1) * size;
    if (std::cmp_greater(bytes, mostBytes) || bytes % size != 0 || (hasGap && group.stores())) {
      break;
    }
    if (llvm::isPowerOf2_64(bytes)) {
      record = {begin, static_cast<unsigned>(bytes), members.take_front(last + 1)};
    }
  }
  return record;
}

/// The first record of the members from `next` on. Unless they fill a quad, one that goes back over
/// earlier members is better.
Record nextRecord(const AccessGroup& group, llvm::ArrayRef<unsigned> order, size_t next) {
  const Record own = firstRecord(group, order.drop_front(next), kQuadBytes);
  for (size_t first = next; own.bytes < kQuadBytes && first-- > 0;) {
    const Record earlier = firstRecord(group, order.drop_front(first), kQuadBytes);
    if (earlier.bytes == kQuadBytes && earlier.members.end() >= own.members.end()) {
      return earlier;
    }
  }
  return own;
}

llvm::SmallVector<unsigned> membersByAddress(const AccessGroup& group) {
  auto order = llvm::to_vector(llvm::seq<unsigned>(group.members.size()));
  std::ranges::sort(order, {}, [&](unsigned member) { return group.displacements[member]; });
  return order;
}

/// Treats four vectors of words as eight 4 by 4 matrices side by side, and transposes each. All its
/// shuffles stay within 16 bytes, which is the cheapest kind.
Results transposeQuads(llvm::IRBuilderBase& ir, llvm::ArrayRef<Value*> rows) {
  const auto shuffle = [&](Value* first, Value* second, std::array<int, kQuadWords> pattern) {
    llvm::SmallVector<int, kWarpSize> sources;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const int word = pattern.at(lane % kQuadWords);
      sources.push_back(lane - lane % kQuadWords + word % kQuadWords +
                        word / kQuadWords * kWarpSize);
    }
    return ir.CreateShuffleVector(first, second, sources);
  };
  Results columns;
  for (const auto pairs : {std::array{0, 4, 1, 5}, std::array{2, 6, 3, 7}}) {
    Value* upper = shuffle(rows[0], rows[1], pairs);
    Value* lower = shuffle(rows[2], rows[3], pairs);
    columns.append({shuffle(upper, lower, {0, 1, 4, 5}), shuffle(upper, lower, {2, 3, 6, 7})});
  }
  return columns;
}

class RecordAccess {
 public:
  RecordAccess(WarpBuilder& warp, const AccessGroup& group, const Record& record, Occasion occasion)
      : warp_(warp),
        ir_(warp.ir),
        group_(group),
        record_(record),
        place_{group.root, record.begin, group.space()},
        partBytes_(record.bytes == kQuadBytes ? 4 : record.bytes),
        occasion_(occasion) {}

  /// Sets the results of the record's members.
  void load(llvm::MutableArrayRef<Value*> results) {
    const Results parts = record_.bytes == kQuadBytes
                              ? loadQuads()
                              : Results{gather(warp_, integer(partBytes_), place_, alignment())};
    const unsigned size = group_.elementBytes();
    for (const unsigned member : record_.members) {
      const unsigned offset = group_.displacements[member] - record_.begin;
      Value* bits = ir_.CreateLShr(parts[offset / partBytes_], 8 * (offset % partBytes_));
      bits = ir_.CreateZExtOrTrunc(bits, warpType(integer(size)));
      if (size > partBytes_) {
        Value* high = ir_.CreateZExt(parts[offset / partBytes_ + 1], bits->getType());
        bits = ir_.CreateOr(bits, ir_.CreateShl(high, 8 * partBytes_));
      }
      results[member] = ir_.CreateBitCast(bits, warpType(group_.members[member]->getType()));
    }
  }

  void store() {
    llvm::Type* partType = warpType(integer(partBytes_));
    Results parts(record_.bytes / partBytes_, llvm::Constant::getNullValue(partType));
    const unsigned size = group_.elementBytes();
    for (const unsigned member : record_.members) {
      const unsigned offset = group_.displacements[member] - record_.begin;
      Value* bits = ir_.CreateBitCast(warp_.values.vector(group_.members[member]->getOperand(0)),
                                      warpType(integer(size)));
      Value*& part = parts[offset / partBytes_];
      part = ir_.CreateOr(
          ir_.CreateShl(ir_.CreateZExtOrTrunc(bits, partType), 8 * (offset % partBytes_)), part);
      if (size > partBytes_) {
        parts[offset / partBytes_ + 1] =
            ir_.CreateTrunc(ir_.CreateLShr(bits, 8 * partBytes_), partType);
      }
    }
    if (record_.bytes == kQuadBytes) {
      storeQuads(parts);
    } else {
      scatter(warp_, parts[0], place_, alignment());
    }
  }

 private:
  llvm::Type* integer(unsigned bytes) const { return ir_.getIntNTy(8 * bytes); }

  llvm::Align alignment() const {
    return llvm::getLoadStoreAlignment(group_.members[record_.members[0]]);
  }

  Results loadQuads() {
    llvm::Type* quad = llvm::FixedVectorType::get(ir_.getInt32Ty(), kQuadWords);
    std::array<Results, kQuadWords> rows;
    for (const auto [lane, pointer] : llvm::enumerate(scalarPointers())) {
      rows.at(lane % kQuadWords).push_back(ir_.CreateAlignedLoad(quad, pointer, llvm::Align(1)));
    }
    return transposeQuads(ir_, llvm::to_vector(llvm::map_range(
                                   rows, [&](const Results& row) { return joinLanes(ir_, row); })));
  }

  void storeQuads(llvm::ArrayRef<Value*> words) {
    const Results rows = transposeQuads(ir_, words);
    for (const auto [lane, pointer] : llvm::enumerate(scalarPointers())) {
      Value* quad = sliceLanes(ir_, rows[lane % kQuadWords], lane - lane % kQuadWords, kQuadWords);
      ir_.CreateAlignedStore(quad, pointer, llvm::Align(1));
    }
  }

  /// One for each lane. Those of inactive lanes point to scratch memory.
  Results scalarPointers() {
    Results pointers;
    if (occasion_ == Occasion::Regular) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        pointers.push_back(pointerOfLane(warp_, place_, lane));
      }
      return pointers;
    }
    Value* table = warp_.scratch();
    Value* all = ir_.CreateSelect(warp_.mask, lanePointers(warp_, place_),
                                  warp_.values.splat(warp_.scratch()));
    ir_.CreateAlignedStore(all, table, kScratchAlignment);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      // Unless it is volatile, LLVM makes this load an extraction, which takes a shuffle unit.
      pointers.push_back(ir_.CreateLoad(ir_.getPtrTy(),
                                        ir_.CreateConstGEP1_32(ir_.getPtrTy(), table, lane),
                                        /*isVolatile=*/true));
    }
    return pointers;
  }

  WarpBuilder& warp_;
  llvm::IRBuilderBase& ir_;
  const AccessGroup& group_;
  const Record& record_;
  LanePlace place_;
  unsigned partBytes_;  // the record travels as one vector of such integers, or as four
  Occasion occasion_;
};

}  // namespace

bool movesAsQuads(const WarpBuilder& warp, const AccessGroup& group) {
  const auto order = membersByAddress(group);
  unsigned quads = 0;
  for (size_t next = 0; next < order.size(); ++quads) {
    const Record record = nextRecord(group, order, next);
    if (record.bytes < kQuadBytes) {
      return false;
    }
    next = record.members.end() - order.begin();
  }
  return warp.mayUnroll(quads);
}

Results accessRecords(WarpBuilder& warp, const AccessGroup& group, Occasion occasion) {
  const auto order = membersByAddress(group);
  Results results(group.members.size());
  for (size_t next = 0; next < order.size();) {
    const auto rest = llvm::ArrayRef(order).drop_front(next);
    const Record record = occasion != Occasion::Rare && warp.mayUnroll(1)
                              ? nextRecord(group, order, next)
                              : firstRecord(group, rest, kQuadBytes / 2);
    if (record.bytes == kQuadBytes) {
      warp.countUnrolled();
    }
    if (record.members.size() == 1) {
      results[rest[0]] =
          accessScattered(warp, *group.members[rest[0]], {group.root, record.begin, group.space()});
    } else if (group.stores()) {
      RecordAccess(warp, group, record, occasion).store();
    } else {
      RecordAccess(warp, group, record, occasion).load(results);
    }
    next = record.members.end() - order.begin();
    warp.releaseScratch();
  }
  return group.stores() ? Results{} : results;
}

}  // namespace anywarp::compiler
