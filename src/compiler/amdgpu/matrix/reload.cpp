#include "compiler/amdgpu/matrix/reload.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/ir/matrix/row_load.h"

namespace anywarp::compiler::amdgpu {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr uint32_t kRowsOfTile = 8;

/// Where one register comes from.
struct Origin {
  enum Kind : uint8_t { kPlain, kRows, kTransposedRows };

  Instruction* load = nullptr;
  Kind kind = kPlain;
  unsigned space = kSharedSpace;
  Value* base = nullptr;
  int64_t offset = 0;
  uint32_t firstLane = 0;  // of those that have its rows' addresses

  /// The lane that has the address of a lane's register, or of a half of that, and what to add.
  std::pair<uint32_t, int64_t> placeFor(uint32_t lane, uint32_t half) const {
    const uint32_t group = lane / 4;
    const uint32_t part = lane % 4;
    if (kind == kTransposedRows) {
      return {firstLane + 2 * part + half, offset + 2 * group};
    }
    return kind == kRows ? std::pair(firstLane + group, offset + 4 * part)
                         : std::pair(lane, offset);
  }
};

std::optional<Origin> originOf(Value* value) {
  while (auto* cast = llvm::dyn_cast<llvm::BitCastInst>(value)) {
    value = cast->getOperand(0);
  }
  Origin origin;
  Value* address = nullptr;
  auto* member = llvm::dyn_cast<llvm::ExtractValueInst>(value);
  if (const auto rows = member != nullptr ? rowLoadOf(*member->getOperand(0)) : std::nullopt) {
    origin.load = llvm::cast<Instruction>(member->getOperand(0));
    origin.kind = rows->transposes ? Origin::kTransposedRows : Origin::kRows;
    origin.firstLane = member->getIndices().front() * kRowsOfTile;
    address = origin.load->getOperand(0);
  } else if (auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
             load != nullptr && load->isSimple() && !mayReadOwnMemory(*load) &&
             llvm::isa<llvm::IntToPtrInst>(load->getPointerOperand())) {
    origin.load = load;
    origin.space = load->getPointerAddressSpace();
    address = llvm::cast<Instruction>(load->getPointerOperand())->getOperand(0);
  } else {
    return std::nullopt;
  }
  std::tie(origin.base, origin.offset) = splitOffset(address);
  return origin;
}

/// The last of the loads, if they all could have been there.
Instruction* commonPlaceOf(llvm::ArrayRef<Origin> origins) {
  Instruction* first = origins[0].load;
  Instruction* last = first;
  for (const Origin& origin : origins) {
    if (origin.kind != origins[0].kind || origin.space != origins[0].space ||
        origin.base->getType() != origins[0].base->getType() ||
        origin.load->getParent() != first->getParent()) {
      return nullptr;
    }
    first = origin.load->comesBefore(first) ? origin.load : first;
    last = last->comesBefore(origin.load) ? origin.load : last;
  }
  const bool isDisturbed =
      std::any_of(first->getIterator(), last->getIterator(), [](const Instruction& each) {
        const auto* call = llvm::dyn_cast<llvm::CallInst>(&each);
        const bool onlyMovesRegisters =
            isMatrixOperation(each) || (call != nullptr && call->doesNotAccessMemory());
        return each.mayWriteToMemory() && !onlyMovesRegisters;
      });
  return isDisturbed ? nullptr : last;
}

/// One load, for all lanes.
struct Piece {
  OtherLanes::Values bases;
  OtherLanes::Wish wish;
  LaneMap offsets;
};

class Reloader {
 public:
  Reloader(llvm::ArrayRef<Origin> origins, const Layout& from, const Layout& to, const Waves& waves)
      : origins_(origins), from_(from), to_(to), waves_(waves) {}

  /// A bit that the old layout lacks counts as 0.
  Piece pieceFor(uint32_t index, uint32_t half) const {
    OtherLanes::Values bases;
    llvm::SmallVector<std::array<int64_t, 3>> wanted;
    for (uint32_t lane = 0; lane < waves_.target.waveSize; ++lane) {
      const Origin& origin = origins_[numberIn(from_.ofRegister, lane, index)];
      const auto [source, offset] = origin.placeFor(numberIn(from_.ofLane, lane, index), half);
      if (!llvm::is_contained(bases, origin.base)) {
        bases.push_back(origin.base);
      }
      wanted.push_back({llvm::find(bases, origin.base) - bases.begin(), source, offset});
    }
    const auto column = [&](size_t which) {
      return LaneMap(waves_, [&](uint32_t lane) { return wanted[lane][which]; });
    };
    return {bases, {column(0), column(1)}, column(2)};
  }

 private:
  uint32_t numberIn(llvm::ArrayRef<int> bits, uint32_t lane, uint32_t index) const {
    uint32_t number = 0;
    for (const auto [position, bit] : llvm::enumerate(bits)) {
      for (const auto& [holders, holder] :
           {std::pair(&to_.ofLane, lane), {&to_.ofRegister, index}}) {
        const auto* found = llvm::find(*holders, bit);
        if (bit != Layout::kCopies && found != holders->end()) {
          number |= ((holder >> (found - holders->begin())) & 1) << position;
        }
      }
    }
    return number;
  }

  llvm::ArrayRef<Origin> origins_;
  const Layout& from_;
  const Layout& to_;
  const Waves& waves_;
};

/// Makes each piece's address, as a constant distance from an earlier one's where it can.
class PieceAddresses {
 public:
  PieceAddresses(llvm::IRBuilderBase& ir, OtherLanes& lanes, const Waves& waves)
      : ir_(ir), lanes_(lanes), waves_(waves) {}

  Expr of(const Piece& piece) {
    const int64_t first = piece.offsets.numbers()[0];
    const LaneMap rest(waves_,
                       [&](uint32_t lane) { return piece.offsets.numbers()[lane] - first; });
    for (const auto& [earlier, earlierRest, start] : made_) {
      if (earlier->bases != piece.bases || earlier->wish.choices != piece.wish.choices ||
          earlierRest != rest) {
        continue;
      }
      const auto distances = llvm::map_to_vector(piece.bases, [&](Value* base) {
        return lanes_.distance(base, earlier->wish.sources, piece.wish.sources);
      });
      if (llvm::all_equal(distances) && distances[0]) {
        return start + (distances[0].value() + first);
      }
    }
    const Expr base = lanes_.pick(ir_, piece.bases, piece.wish);
    const Expr start = base + rest.emit(ir_).resized(base.width(), true);
    made_.emplace_back(&piece, rest, start);
    return start + first;
  }

 private:
  llvm::IRBuilderBase& ir_;
  OtherLanes& lanes_;
  const Waves& waves_;
  llvm::SmallVector<std::tuple<const Piece*, LaneMap, Expr>> made_;
};

/// Of rows, which start at multiples of 16 bytes.
llvm::Align alignmentOf(const Piece& piece) {
  uint64_t bits = RowLoad::kRowBytes;
  for (const int64_t offset : piece.offsets.numbers()) {
    bits |= offset;
  }
  return llvm::Align(bits & -bits);
}

}  // namespace

std::optional<Registers> reload(const Registers& registers, const Layout& from, const Layout& to,
                                const Waves& waves, OtherLanes& lanes,
                                llvm::function_ref<void(llvm::IRBuilderBase&)> gatherWarp) {
  llvm::SmallVector<Origin> origins;
  for (Value* value : registers) {
    const std::optional<Origin> origin = originOf(value);
    if (!origin) {
      return std::nullopt;
    }
    origins.push_back(*origin);
  }
  Instruction* place = commonPlaceOf(origins);
  const Origin::Kind kind = origins[0].kind;
  if (place == nullptr || (kind == Origin::kPlain && !lanes.runsWholeWarps(place->getParent()))) {
    return std::nullopt;
  }
  const uint32_t halves = kind == Origin::kTransposedRows ? 2 : 1;
  const Reloader reloader(origins, from, to, waves);
  llvm::SmallVector<Piece, 0> pieces;
  for (uint32_t index = 0; index < halves << to.ofRegister.size(); ++index) {
    const Piece& piece = pieces.emplace_back(reloader.pieceFor(index / halves, index % halves));
    if (!piece.wish.choices.isLinear() || !piece.wish.sources.isLinear() ||
        !piece.offsets.isLinear()) {
      return std::nullopt;
    }
  }
  llvm::IRBuilder<> ir(place);
  gatherWarp(ir);
  PieceAddresses addresses(ir, lanes, waves);
  const unsigned width = registers[0]->getType()->getScalarSizeInBits();
  const bool basesAreAligned =
      kind != Origin::kPlain && llvm::all_of(origins, [](const Origin& each) {
        return each.offset % RowLoad::kRowBytes == 0;
      });
  Exprs loaded;
  for (const Piece& piece : pieces) {
    loaded.push_back(load(addresses.of(piece), origins[0].space, width / halves));
    if (basesAreAligned) {
      llvm::cast<llvm::LoadInst>(loaded.back().get())->setAlignment(alignmentOf(piece));
    }
  }
  return valuesOf(zeroBeyond(regroup(loaded, width), from, to, waves));
}

}  // namespace anywarp::compiler::amdgpu
