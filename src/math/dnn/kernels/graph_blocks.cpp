#include "math/dnn/kernels/graph_blocks.h"

#include <bit>
#include <numeric>

namespace anywarp::math::dnn {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays)
constexpr char kGraphBlocksPtx[]{
#embed "dnn/graph_blocks.ptx" suffix(, 0)
};
constexpr char kGraphFunctionPtx[]{
#embed "dnn/graph_function.ptx" suffix(, 0)
};
// NOLINTEND(modernize-avoid-c-arrays)

constexpr int64_t kAlignedElements = 8;

int64_t alignedElements(int64_t count) {
  return piecesOf(count, kAlignedElements) * kAlignedElements;
}

Extents allocatedStrides(const Extents& sizes) {
  Extents strides;
  strides[kColumnAxis] = 1;
  strides[kRowAxis] = sizes[kColumnAxis] > 1 ? alignedElements(sizes[kColumnAxis]) : 1;
  for (int axis = kRowAxis; axis > 0; --axis) {
    strides[axis - 1] = alignedElements(strides[axis] * sizes[axis]);
  }
  return strides;
}

Extents withSidesSwapped(const Extents& sizes) { return Box{{}, sizes}.transposed().sizes; }

bool liesByColumns(const DeviceBlock& block) {
  return block.sizes[kRowAxis] > 1 &&
         (block.sizes[kColumnAxis] == 1 || (block.panel.steps[0] == 1 && block.panel.steps[1] > 1));
}

DeviceBlock withoutLimits(const Extents& sizes) { return DeviceBlock::of({}, 0, {}, {{}, sizes}); }

/// Where `whole` has more along an axis, the block has one element.
DeviceBlock repeatedTo(const DeviceBlock& block, const Extents& whole) {
  Extents groups;
  std::ranges::transform(whole, block.sizes, groups.begin(), std::divides());
  return block.serving({{}, whole}, groups);
}

Extents varyingSizes(std::span<const DeviceBlock> blocks) {
  Extents sizes = blocks.front().sizes;
  for (int axis = 0; axis < kMostAxes; ++axis) {
    if (std::ranges::none_of(blocks, [&](const auto& it) { return it.variesAlong(axis); })) {
      sizes[axis] = 1;
    }
  }
  return sizes;
}

/// Neighbouring threads get neighbours of the result, whose sizes are those that count.
template <int kPanels>
Blocks layTiles(GraphTiles<kPanels>& tiles, const DeviceBlock& result,
                std::span<const DeviceBlock> operands) {
  constexpr int kLeastThreads = 64;
  const bool turned = liesByColumns(result);
  for (size_t which = 0; which <= operands.size(); ++which) {
    const DeviceBlock& block = which == 0 ? result : operands[which - 1];
    tiles.panels.at(which) = turned ? block.transposed().panel : block.panel;
  }
  const Extents sizes = turned ? withSidesSwapped(result.sizes) : result.sizes;
  for (int axis = 0; axis < kMemberAxes; ++axis) {
    tiles.members[axis] = sizes[axis];
    tiles.axes = sizes[axis] > 1 ? axis + 1 : tiles.axes;
  }
  tiles.rows = sizes[kRowAxis];
  tiles.columns = sizes[kColumnAxis];
  tiles.width = std::bit_ceil<uint64_t>(std::min<int64_t>(tiles.columns, kLeastThreads));
  const int64_t rowsOfFewest = kLeastThreads / tiles.width * tiles.kRowsInThread;
  const int threads = tiles.rows > 2 * rowsOfFewest ? kBlockThreads : kLeastThreads;
  require(membersOf(sizes) <= BlockKernels::kMostMembers, "a box's members fit a grid");
  return {piecesOf(tiles.columns, tiles.width) *
              piecesOf(tiles.rows, threads / tiles.width * tiles.kRowsInThread),
          membersOf(sizes), threads};
}

template <typename Launch>
void withArithmetic(Type type, const Launch& launch) {
  type == Type::F32 ? launch(float{}) : launch(double{});
}

}  // namespace

DeviceBlock DeviceBlock::of(Type type, Address data, const Extents& strides, const Box& box) {
  DeviceBlock block{{data, type, {}, {strides[kRowAxis], strides[kColumnAxis]}}, box.sizes};
  auto& lookups = block.panel.lookups;
  lookups[GraphPanel::Start].bias =
      std::inner_product(strides.begin(), strides.end(), box.first.begin(), int64_t{});
  for (int axis = 0; axis < kMemberAxes; ++axis) {
    lookups[GraphPanel::Start].steps[axis].stride = box.sizes[axis] > 1 ? strides[axis] : 0;
  }
  lookups[GraphPanel::RowLimit].bias = GraphPanel::kNoLimit;
  lookups[GraphPanel::ColumnLimit].bias = GraphPanel::kNoLimit;
  return block;
}

DeviceBlock DeviceBlock::transposed() const {
  DeviceBlock other{panel, withSidesSwapped(sizes), room};
  std::swap(other.panel.steps[0], other.panel.steps[1]);
  std::swap(other.panel.repeats[0], other.panel.repeats[1]);
  std::swap(other.panel.lookups[GraphPanel::RowLimit],
            other.panel.lookups[GraphPanel::ColumnLimit]);
  return other;
}

Lookup lookupServing(Lookup lookup, const Box& reader, const Extents& groups) {
  const Box own = reader.inGroups(groups);
  for (int axis = 0; axis < kMemberAxes; ++axis) {
    Lookup::Step& step = lookup.steps[axis];
    if (own.sizes[axis] == 1 || step.stride == 0) {
      step = {};
    } else {
      step.phase = step.phase * groups[axis] + reader.first[axis] % groups[axis];
      step.group *= groups[axis];
    }
  }
  return lookup;
}

DeviceBlock DeviceBlock::serving(const Box& reader, const Extents& groups) const {
  DeviceBlock other{panel, reader.sizes, room};
  for (Lookup& lookup : other.panel.lookups) {
    lookup = lookupServing(lookup, reader, groups);
  }
  for (int side = 0; side < 2; ++side) {
    if (groups[kRowAxis + side] > 1) {
      other.panel.steps[side] = 0;
      other.panel.repeats[side] = true;
    }
  }
  return other;
}

DeviceBlock DeviceBlock::part(const Box& all, const Box& wanted) const {
  Box inside = wanted;
  std::ranges::transform(wanted.first, all.first, inside.first.begin(), std::minus());
  DeviceBlock block = of(panel.type, panel.data, allocatedStrides(sizes), inside);
  block.room = room;
  return block;
}

bool DeviceBlock::hasLimit(int side) const {
  const Lookup& limit = panel.lookups[GraphPanel::RowLimit + side];
  return limit.data != 0 || limit.bias != GraphPanel::kNoLimit;
}

bool DeviceBlock::variesAlong(int axis) const {
  if (sizes[axis] == 1) {
    return false;
  }
  if (const int side = axis - kRowAxis; side >= 0) {
    return panel.steps[side] != 0 || (hasLimit(side) && !panel.repeats[side]);
  }
  return std::ranges::any_of(panel.lookups,
                             [&](const Lookup& it) { return it.steps[axis].stride != 0; });
}

std::optional<Batch> DeviceBlock::batch() const {
  if (hasLimit(0) || hasLimit(1) || panel.raggedUnit != 0) {
    return std::nullopt;
  }
  const Lookup& start = panel.lookups[GraphPanel::Start];
  Batch batch{{panel.data, panel.steps[0], panel.steps[1], 0, start.bias, panel.type},
              sizes[kRowAxis],
              sizes[kColumnAxis],
              1};
  for (int axis = kMemberAxes - 1; axis >= 0; batch.count *= sizes[axis--]) {
    const Lookup::Step& step = start.steps[axis];
    batch.elements.stride = batch.count == 1 ? step.stride : batch.elements.stride;
    if (sizes[axis] > 1 &&
        (step.group != 1 || step.stride != batch.count * batch.elements.stride)) {
      return std::nullopt;
    }
  }
  return batch;
}

uint64_t BlockKernels::bitsOf(double number) const {
  return factorOf(Scalar::of(arithmetic_, number), arithmetic_).known[0];
}

DeviceBlock BlockKernels::constant(const Extents& sizes, double number) const {
  return {{.type = arithmetic_, .repeats = {true, true}, .outside = bitsOf(number)}, sizes};
}

DeviceBlock BlockKernels::allocate(Type type, const Extents& sizes) const {
  const Extents strides = allocatedStrides(sizes);
  auto room = std::make_shared<Scratch>(stream_, strides[0] * sizes[0] * sizeOf(type));
  DeviceBlock block = DeviceBlock::of(type, room->address(), strides, {{}, sizes});
  block.room = std::move(room);
  return block;
}

DeviceBlock BlockKernels::allocateLike(Type type, const Extents& sizes, bool byColumns) const {
  return byColumns ? allocate(type, withSidesSwapped(sizes)).transposed() : allocate(type, sizes);
}

void BlockKernels::copy(const DeviceBlock& from, const DeviceBlock& to,
                        const DeviceBlock& kept) const {
  GraphCopyParameters given{};
  const Blocks blocks = layTiles(given, to, std::array{from, kept});
  launch(stream_, {kGraphBlocksPtx, "copy", arithmetic_}, blocks, given);
}

void BlockKernels::copy(const DeviceBlock& from, const DeviceBlock& to) const {
  copy(from, to, withoutLimits(to.sizes));
}

DeviceBlock BlockKernels::plain(const DeviceBlock& block, Type type,
                                const DeviceBlock& kept) const {
  if (block.panel.type == type && block.batch() && !kept.hasLimit(0) && !kept.hasLimit(1)) {
    return block;
  }
  const DeviceBlock result = allocateLike(type, block.sizes, liesByColumns(block));
  copy(block, result, kept);
  return result;
}

DeviceBlock BlockKernels::plain(const DeviceBlock& block) const {
  return plain(block, arithmetic_, withoutLimits(block.sizes));
}

void BlockKernels::apply(const Function& function, std::span<const DeviceBlock> operands,
                         const DeviceBlock& to) const {
  KernelEntry kernel(kGraphFunctionPtx, "function", arithmetic_);
  kernel.choose(
      {{"kind", function.kind}, {"backward", function.backward}, {"arity", function.arity()}});
  withArithmetic(arithmetic_, [&]<typename R>(R) {
    GraphFunctionParameters<R> given{{}, Evaluator<R>(function)};
    const Blocks blocks = layTiles(given.tiles, to, operands);
    launch(stream_, kernel, blocks, given);
  });
}

DeviceBlock BlockKernels::combine(const Function& function,
                                  std::span<const DeviceBlock> operands) const {
  const auto leader = std::ranges::find_if(operands, [](const DeviceBlock& it) {
    return it.variesAlong(kRowAxis) && it.variesAlong(kColumnAxis);
  });
  const DeviceBlock result = allocateLike(arithmetic_, varyingSizes(operands),
                                          leader != operands.end() && liesByColumns(*leader));
  apply(function, operands, result);
  return repeatedTo(result, operands.front().sizes);
}

DeviceBlock BlockKernels::number(const DeviceBlock& numbering, GraphNumberParameters draws) const {
  const DeviceBlock result = allocate(arithmetic_, varyingSizes({&numbering, 1}));
  const Blocks blocks = layTiles(draws.tiles, result, {&numbering, 1});
  launch(stream_, {kGraphBlocksPtx, "number", arithmetic_}, blocks, draws);
  return repeatedTo(result, numbering.sizes);
}

DeviceBlock BlockKernels::fold(const Function& function, DeviceBlock block,
                               const Extents& sizes) const {
  for (int axis = kColumnAxis; axis >= 0; --axis) {
    if (block.sizes[axis] == sizes[axis]) {
      continue;
    }
    if (axis == kColumnAxis) {
      block = foldRows(function, block);
    } else if (axis == kRowAxis) {
      block = foldRows(function, block.transposed()).transposed();
    } else {
      block = foldMembers(function, block, axis, sizes[axis]);
    }
  }
  return block;
}

DeviceBlock BlockKernels::foldRows(const Function& function, const DeviceBlock& block) const {
  const DeviceBlock from = plain(block);
  const DeviceBlock result =
      allocate(arithmetic_, Box{{}, block.sizes}.spanning(kColumnAxis, 1).sizes);
  foldBatch(function, *from.batch(), result.batch()->elements);
  return result;
}

/// All that lies within that axis is one column, with its padding.
DeviceBlock BlockKernels::foldMembers(const Function& function, const DeviceBlock& block, int axis,
                                      int64_t size) const {
  const Extents strides = allocatedStrides(block.sizes);
  const std::optional<Batch> batch = block.batch();
  DeviceBlock from = block;
  if (!block.room || !batch || block.panel.type != arithmetic_ ||
      block.panel.steps != std::array{strides[kRowAxis], strides[kColumnAxis]} ||
      batch->elements.stride != strides[kRowAxis - 1]) {
    from = allocate(arithmetic_, block.sizes);
    copy(block, from);
  }
  const DeviceBlock result = allocate(arithmetic_, Box{{}, block.sizes}.spanning(axis, size).sizes);
  const int64_t inner = strides[axis];
  const int64_t group = block.sizes[axis] / size;
  foldBatch(function,
            {{from.panel.data, 1, inner, group * inner, 0, arithmetic_},
             inner,
             group,
             strides[0] * block.sizes[0] / (group * inner)},
            {result.panel.data, 1, 0, inner, 0, arithmetic_});
  return result;
}

/// A long row goes through a tree of launches, which also keeps the error of a sum small.
void BlockKernels::foldBatch(const Function& function, const Batch& from,
                             const Elements& to) const {
  constexpr int64_t kUsualInThread = 8;
  const bool shares = from.rows == 1 || from.elements.columnStep == 1;
  const auto ways = static_cast<int>(std::bit_floor<uint64_t>(
      std::clamp<int64_t>(shares ? from.columns / kUsualInThread : 1, 1, kBlockThreads)));
  const int64_t pieces = piecesOf(from.columns, ways * GraphFoldParameters<float>::kMostInThread);
  const TemporaryBatch partial(stream_, from, from.rows, pieces > 1 ? pieces : 0);
  withArithmetic(arithmetic_, [&]<typename R>(R) {
    launch(stream_, {kGraphBlocksPtx, "fold", arithmetic_},
           {piecesOf(from.count * pieces * from.rows, kBlockThreads / ways)},
           GraphFoldParameters<R>{from.elements, pieces > 1 ? partial.elements : to, from.shape(),
                                  pieces, ways, function.kind, Evaluator<R>(function)});
  });
  if (pieces > 1) {
    foldBatch(function, partial, to);
  }
}

}  // namespace anywarp::math::dnn
