// Copies of a tensor's boxes, and changes to its map (ISA 9.7.9.27.1, 9.7.9.28 and 9.7.13.16).
#include <bit>

#include "compiler/lower/families/bulk_copy.h"
#include "compiler/lower/families/memory_order.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr std::array kTensorRanks =
    std::to_array<Choice<uint8_t>>({{"1d", 1}, {"2d", 2}, {"3d", 3}, {"4d", 4}, {"5d", 5}});

constexpr std::array kTensorModes = std::to_array<Choice<TensorMode>>({
    {"tile", TensorMode::Tile},
    {"tile::gather4", TensorMode::FourRows},
    {"tile::scatter4", TensorMode::FourRows},
    {"im2col", TensorMode::Im2col},
    {"im2col_no_offs", TensorMode::Im2col},
});

/// The arguments of Service::CopyTensor, as they are read from an instruction.
class TensorOperands {
 public:
  /// Operand `index` is `[map, {coordinates}]`.
  TensorOperands(Site& site, size_t index, bool stores) : site_(site) {
    const TensorAccess access = takeTensorAccess(stores);
    for (const uint64_t word : std::bit_cast<std::array<uint64_t, 4>>(access)) {
      words_.push_back(site.constant(word, 64));
    }
    const Operand& brackets = site.operand(index);
    if (brackets.kind != Operand::Kind::Address || brackets.elements.size() != 2) {
      site.invalid(formatted("operand {} must be a tensor map and coordinates", index + 1));
    }
    map_ = genericAddress(site.addressIn(brackets.elements[0], StateSpace::Generic));
    const size_t count = access.mode == TensorMode::FourRows ? kMaxTensorRank : rank_;
    insert(offsetof(TensorAccess, coordinates),
           site.readVector(brackets.elements[1], Type::S32, count));
  }

  /// Takes the offsets of .im2col, if there are any, from operand `next`, and moves on.
  void takeOffsets(size_t& next) {
    if (site_.has("im2col") && next < site_.operandCount() &&
        site_.operand(next).kind == Operand::Kind::Vector) {
      insert(offsetof(TensorAccess, offsets),
             site_.readVector(site_.operand(next++), Type::U16, rank_ - 2));
    }
  }

  /// Gives the box's bytes.
  Expr copy(const Address& box) const {
    Exprs arguments{map_, genericAddress(box)};
    arguments.append(words_);
    return emit(site_.builder(), Service::CopyTensor, arguments);
  }

 private:
  TensorAccess takeTensorAccess(bool stores) {
    for (const std::string_view name : {"im2col::w", "im2col::w::128", "cta_group::2"}) {
      if (site_.has(name)) {
        site_.unsupported(formatted(".{} is not supported. Build the kernel for sm_90.", name));
      }
    }
    site_.take("cta_group::1");
    rank_ = site_.expectRow(kTensorRanks, "a dimension from .1d to .5d").value;
    const auto* named = site_.takeRow(kTensorModes);
    const TensorMode mode = named != nullptr ? named->value : TensorMode::Tile;
    if ((mode == TensorMode::Im2col && rank_ < 3) || (mode == TensorMode::FourRows && rank_ != 2)) {
      site_.invalid(formatted(".{} does not apply to .{}d", named->name, rank_));
    }
    return {.rank = rank_,
            .mode = mode,
            .stores = stores,
            .reduction = stores ? takeBulkReduction(site_) : BulkReduction::None};
  }

  void insert(size_t offset, llvm::ArrayRef<Expr> values) {
    for (const Expr value : values) {
      Expr& word = words_[offset / 8];
      word = word | (value.resized(64) << (offset % 8 * 8));
      offset += value.width() / 8;
    }
  }

  Site& site_;
  uint8_t rank_ = 0;
  Expr map_;
  Exprs words_;
};

void lowerTensorPrefetch(Site& site) {
  site.expect("L2");
  site.expect("global");
  size_t next = 1;
  TensorOperands(site, 0, /*stores=*/false).takeOffsets(next);
  takeCachePolicy(site, next);
}

/// A member of TensorMap, as tensormap.replace names it.
struct MapField {
  std::string_view name;
  size_t offset;
  unsigned bytes;
  unsigned count = 0;  // if it is an array
  int64_t addend = 0;
  std::optional<uint64_t> greatest;  // if the value must be a constant
};

constexpr uint64_t numberOfLast(auto last) { return static_cast<uint64_t>(last); }

constexpr std::array kMapFields = std::to_array<MapField>({
    {"global_address", offsetof(TensorMap, address), 8},
    {"rank", offsetof(TensorMap, lastAxis), 1},
    {"box_dim", offsetof(TensorMap, box), 2, kMaxTensorRank},
    {"global_dim", offsetof(TensorMap, lastIndices), 4, kMaxTensorRank, -1},
    {"global_stride", offsetof(TensorMap, strides), 8, kMaxTensorRank - 1},
    {"element_stride", offsetof(TensorMap, steps), 1, kMaxTensorRank},
    {"elemtype", offsetof(TensorMap, element), 1, 0, 0, numberOfLast(BulkElement::Tf32Ftz)},
    {"interleave_layout", offsetof(TensorMap, interleave), 1, 0, 0, 2},
    {"swizzle_mode", offsetof(TensorMap, swizzle), 1, 0, 0, numberOfLast(TensorSwizzle::Bytes128)},
    {"swizzle_atomicity", offsetof(TensorMap, atom), 1, 0, 0, numberOfLast(SwizzleAtom::Bytes64)},
    {"fill_mode", offsetof(TensorMap, fillsWithNan), 1, 0, 0, 1},
});

void lowerReplaceField(Site& site) {
  site.expect("tile");
  site.expect("b1024");
  const MapField& field = site.expectRow(kMapFields, "a field");
  const Type type = site.type({field.bytes == 8 ? Type::B64 : Type::B32});
  const Address map = site.address(0, site.stateSpace());
  const uint64_t ordinal = field.count != 0 ? site.immediate(1) : 0;
  if (field.count != 0 && ordinal >= field.count) {
    site.invalid(formatted("the ordinal of .{} must be below {}", field.name, field.count));
  }
  if (field.greatest && site.immediate(1) > *field.greatest) {
    site.unsupported(formatted("only values up to {} are supported", *field.greatest));
  }
  const Expr value = site.read(field.count != 0 ? 2 : 1, type) + field.addend;
  (map + static_cast<int64_t>(field.offset + ordinal * field.bytes))
      .store(value.resized(8 * field.bytes));
}

/// The whole warp takes part, and its first lane copies.
void lowerPublishMap(Site& site) {
  for (const std::string_view name :
       {"global", "shared::cta", "tensormap::generic", "release", "sync", "aligned"}) {
    site.expect(name);
  }
  const Expr to = genericAddress(site.address(0, StateSpace::Global));
  const Expr from = genericAddress(site.address(1, StateSpace::Shared));
  if (site.immediate(2) != sizeof(TensorMap)) {
    site.invalid(formatted("the size must be {}", sizeof(TensorMap)));
  }
  llvm::IRBuilderBase& builder = site.builder();
  const Expr warp = site.constant(UINT32_MAX);
  emit(builder, Intrinsic::WarpSync, {warp});
  const Expr first = trailingZeros(emit(builder, Intrinsic::Ballot, {warp, site.constant(1, 1)}));
  emitIf(first == emit(builder, Intrinsic::Lane), [&] {
    emit(builder, Service::CopyBulk,
         {to, from, site.constant(sizeof(TensorMap)), site.constant(kEveryByte)});
  });
  emit(builder, Intrinsic::WarpSync, {warp});
  builder.CreateFence(llvm::AtomicOrdering::Release, takeScope(site, kGlobalSpace));
}

void lowerTensorMap(Site& site) {
  if (site.expectAny({"replace", "cp_fenceproxy"}) == "replace") {
    lowerReplaceField(site);
  } else {
    lowerPublishMap(site);
  }
}

constexpr std::array kTensorMapForms =
    std::to_array<InstructionForm>({{"tensormap", lowerTensorMap, Guarding::Branch}});

}  // namespace

void lowerTensorCopy(Site& site) {
  if (site.take("prefetch")) {
    lowerTensorPrefetch(site);
    return;
  }
  const Direction direction = takeDirection(site);
  if (direction == Direction::SharedToShared) {
    site.invalid("a tensor lies in global memory");
  }
  const bool stores = direction == Direction::SharedToGlobal;
  TensorOperands tensor(site, stores ? 0 : 1, stores);
  const Address box = site.address(stores ? 1 : 0, StateSpace::Shared);
  size_t next = 2;
  if (stores) {
    tensor.copy(box);
  } else {
    const Address barrier = site.address(next++, StateSpace::Shared);
    tensor.takeOffsets(next);
    deliver(site, box, barrier, next, [&](const Address& to) { return tensor.copy(to); });
  }
  takeCachePolicy(site, next);
}

Family tensorMapInstructions() { return kTensorMapForms; }

}  // namespace anywarp::compiler::lowering
