// Computes a graph's results a box at a time, with a launch or a few for each step.
//
// No block has more elements than a budget, or else it is a band of one member. A function's
// operands are no larger than its result. Products and reductions cut theirs to fit.
#include "math/dnn/graph.h"

#include "math/blas/kernels/product.h"
#include "math/dnn/kernels/graph_tensors.h"
#include "math/dnn/portable/split_mix.h"

namespace anywarp::math::dnn {
namespace {

class Budget {
 public:
  /// It grows with the program's tensors, from what is worth a launch to what fills any card.
  explicit Budget(const Graph& graph) {
    for (const Value& value : graph.values()) {
      if (value.place == Value::Place::Device) {
        elements_ = std::max(elements_, 4 * std::min<int64_t>(value.layout.elements(), 1 << 22));
      }
    }
  }

  /// How many lines of that length. They make whole tiles of a product.
  int64_t lines(int64_t length) const {
    constexpr int64_t kTile = 64;
    return std::max<int64_t>(elements_ / length / kTile, 1) * kTile;
  }

  /// How many members, of which each has up to so many lines.
  int64_t members(int64_t count, int64_t length) const {
    return std::clamp<int64_t>(elements_ / length / std::min(count, lines(length)), 1,
                               BlockKernels::kMostMembers);
  }

 private:
  int64_t elements_ = 1 << 18;
};

/// Boxes that no step is likely to cut, so that a pass's values share what they compute.
BoxLimits limitsOfPass(const Graph& graph, const Budget& budget, const Value& result) {
  BoxLimits most{BlockKernels::kMostMembers, result.rows(), INT64_MAX};
  for (const Value& value : graph.values()) {
    const bool isTurned = value.rows() != result.rows();
    const int64_t count = isTurned ? value.columns() : value.rows();
    const int64_t length = isTurned ? value.rows() : value.columns();
    if (value.isUsed()) {
      most.members = std::min(most.members, budget.members(count, length));
      most.rows = count == result.rows() ? std::min(most.rows, budget.lines(length)) : most.rows;
    }
  }
  return most;
}

/// The type of 16 bits that a factor is declared with, if it is.
std::optional<Type> narrowTypeOf(const Graph& graph, ValueId id) {
  const Value& value = graph[id];
  if (value.layout.type == Type::F16 || value.layout.type == Type::BF16) {
    return value.layout.type;
  }
  const bool onlyMoves =
      value.step == Value::Step::Transposition || value.step == Value::Step::View;
  return onlyMoves ? narrowTypeOf(graph, value.operands[0]) : std::nullopt;
}

/// Factors stay narrow if both are, and if their sums fill a matrix instruction.
Type factorTypeOf(const Graph& graph, const Value& product) {
  constexpr int64_t kLeastDepth = 16;
  const std::optional<Type> narrow = narrowTypeOf(graph, product.operands[0]);
  const bool suits = graph.arithmetic() == Type::F32 &&
                     graph[product.operands[0]].columns() >= kLeastDepth &&
                     narrow == narrowTypeOf(graph, product.operands[1]);
  return suits ? narrow.value_or(Type::F32) : graph.arithmetic();
}

/// It remembers the boxes of values that have several readers, for as long as it lasts.
class BoxEvaluation {
 public:
  BoxEvaluation(const Graph& graph, const GraphTensors& tensors, const BlockKernels& kernels,
                const Budget& budget)
      : graph_(graph), tensors_(tensors), kernels_(kernels), budget_(budget) {}

  DeviceBlock compute(ValueId id, const Box& box) {
    const Value& value = graph_[id];
    switch (value.step) {
      case Value::Step::Index:
        return indices(value, box);
      case Value::Step::Bernoulli:
        return draws(value, box);
      case Value::Step::Pointwise:
        return pointwise(value, box);
      case Value::Step::Product:
        return product(value, box);
      case Value::Step::Reduction:
        return reduction(value, box);
      case Value::Step::Transposition:
        return read(value.operands[0], box.transposed()).transposed();
      case Value::Step::View:
        return tensors_.viewOf(id, box);
      default:
        return kernels_.constant(box.sizes, value.number);
    }
  }

 private:
  struct Remembered {
    ValueId id;
    Box box;
    DeviceBlock block;
  };

  BoxEvaluation fresh() const { return {graph_, tensors_, kernels_, budget_}; }

  DeviceBlock read(ValueId id, const Box& box) {
    if (graph_[id].place != Value::Place::Virtual) {
      return tensors_.blockOf(id, box);
    }
    for (const Remembered& known : remembered_) {
      if (known.id == id && known.box == box) {
        return known.block;
      }
    }
    DeviceBlock block = compute(id, box);
    if (graph_[id].readers > 1) {
      remembered_.emplace_back(id, box, block);
    }
    return block;
  }

  DeviceBlock indices(const Value& value, const Box& box) const {
    Extents strides{};
    strides[boxAxisOf(value.layout, value.axis)] = 1;
    return kernels_.number(DeviceBlock::of({}, 0, strides, box));
  }

  DeviceBlock draws(const Value& value, const Box& box) const {
    return kernels_.number(DeviceBlock::of({}, 0, stridesOf(value.layout.packedAt({}, 0)), box),
                           {.draws = true,
                            .seed = tensors_.integerOf(value.operands[0]),
                            .offset = tensors_.integerOf(value.operands[1]),
                            .threshold = thresholdOf(value.number)});
  }

  DeviceBlock pointwise(const Value& value, const Box& box) {
    std::vector<DeviceBlock> blocks;
    for (const ValueId id : value.operands) {
      const Extents groups = groupsOf(graph_[id].layout, value.layout);
      DeviceBlock& block = blocks.emplace_back(read(id, box.inGroups(groups)));
      if (block.panel.type != kernels_.arithmetic()) {
        block = kernels_.plain(block);
      }
      block = block.serving(box, groups);
    }
    return kernels_.combine(value.function, blocks);
  }

  /// What lies outside the lengths is computed too, and the block's limits hide it.
  DeviceBlock product(const Value& value, const Box& box) {
    const int64_t depth = graph_[value.operands[0]].columns();
    const int64_t longer = std::max(box.sizes[kRowAxis], box.sizes[kColumnAxis]);
    const BoxLimits most{budget_.members(longer, depth), budget_.lines(depth),
                         budget_.lines(depth)};
    DeviceBlock result;
    forEachPart(box, most, kOnes, [&](const Box& part) {
      BoxEvaluation apart = fresh();
      BoxEvaluation& evaluation = part == box ? *this : apart;
      const DeviceBlock a = evaluation.factor(value, 0, part.spanning(kColumnAxis, depth));
      const DeviceBlock b = evaluation.factor(value, 1, part.spanning(kRowAxis, depth));
      if (!result.room) {
        result = kernels_.allocate(kernels_.arithmetic(), box.sizes);
      }
      launchProduct(kernels_.stream(), *a.batch(), *b.batch(), *result.part(box, part).batch());
    });
    tensors_.limit(result, kRowAxis, value.lengths[0], value, box);
    tensors_.limit(result, kColumnAxis, value.lengths[1], value, box);
    result.panel.outside = kernels_.bitsOf(value.number);
    return result;
  }

  /// With the product's members, and zeros past the length of its sums.
  DeviceBlock factor(const Value& product, int position, const Box& box) {
    const ValueId id = product.operands[position];
    Extents groups = groupsOf(graph_[id].layout, product.layout);
    groups[kRowAxis] = groups[kColumnAxis] = 1;
    DeviceBlock kept = DeviceBlock::of({}, 0, {}, box);
    tensors_.limit(kept, position == 0 ? kColumnAxis : kRowAxis, product.lengths[2], product, box);
    return kernels_.plain(read(id, box.inGroups(groups)).serving(box, groups),
                          factorTypeOf(graph_, product), kept);
  }

  DeviceBlock reduction(const Value& value, const Box& box) {
    const ValueId x = value.operands[0];
    const Extents groups = groupsOf(value.layout, graph_[x].layout);
    Box whole;
    std::ranges::transform(box.first, groups, whole.first.begin(), std::multiplies());
    std::ranges::transform(box.sizes, groups, whole.sizes.begin(), std::multiplies());
    const int64_t length = whole.sizes[kColumnAxis];
    const BoxLimits most{budget_.members(whole.sizes[kRowAxis], length), budget_.lines(length),
                         length};
    DeviceBlock total;
    forEachPart(whole, most, groups, [&](const Box& part) {
      if (part == whole) {
        total = kernels_.fold(value.function, read(x, whole), box.sizes);
        return;
      }
      const Box served = part.inGroups(groups);
      const DeviceBlock folded =
          kernels_.plain(kernels_.fold(value.function, fresh().read(x, part), served.sizes));
      if (!total.room) {
        total = kernels_.allocate(kernels_.arithmetic(), box.sizes);
      }
      const DeviceBlock place = total.part(box, served);
      if (std::ranges::equal(part.first, groups,
                             [](int64_t first, int64_t group) { return first % group == 0; })) {
        kernels_.copy(folded, place);
      } else {
        kernels_.apply(value.function, std::array{place, folded}, place);
      }
    });
    return total;
  }

  const Graph& graph_;
  const GraphTensors& tensors_;
  const BlockKernels& kernels_;
  const Budget& budget_;
  std::vector<Remembered> remembered_;
};

}  // namespace

Verdict GraphRun::suitsKernels(const Capabilities& /*device*/) const {
  const auto fits = [](const Value& value) {
    return std::ranges::max(sizesOf(value.layout)) <= INT32_MAX;
  };
  return std::ranges::all_of(graph->values(), fits)
             ? Verdict::yes()
             : Verdict::no("an axis has 2^31 or more indices");
}

void GraphRun::launchKernels(const Stream& stream) const {
  const BlockKernels kernels(stream, graph->arithmetic());
  const GraphTensors tensors(kernels, *this);
  const Budget budget(*graph);
  for (const std::vector<ValueId>& pass : graph->passes()) {
    const Value& shape = (*graph)[pass.front()];
    forEachPart({{}, sizesOf(shape.layout)}, limitsOfPass(*graph, budget, shape), kOnes,
                [&](const Box& band) {
                  BoxEvaluation evaluation(*graph, tensors, kernels, budget);
                  for (const ValueId id : pass) {
                    const Box box = band.spanning(kColumnAxis, (*graph)[id].columns());
                    kernels.copy(evaluation.compute(id, box), tensors.blockOf(id, box));
                  }
                });
  }
}

}  // namespace anywarp::math::dnn
