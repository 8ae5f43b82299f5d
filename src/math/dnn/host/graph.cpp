// Computes the bands of a graph's results. Each is one thread's, from its inputs to its end.
#include "math/dnn/graph.h"

#include "math/blas/host/gemm.h"
#include "math/dnn/host/function.h"
#include "math/dnn/host/graph_memory.h"
#include "math/dnn/portable/split_mix.h"
#include "math/host/convert.h"
#include "math/host/vectorized.h"

namespace anywarp::math::dnn {
namespace {

/// A part of one member of a tensor. It is never empty.
struct Region {
  Region transposed() const { return {member, left, columns, top, rows}; }
  bool operator==(const Region&) const = default;

  Member member;
  int64_t top;
  int64_t rows;
  int64_t left;
  int64_t columns;
};

/// The elements of a region. What is the same along a side, as an index or a mask often is, has a
/// step of zero there and is computed once. So has a side of one element.
template <typename T>
struct Block {
  static constexpr Type kType = std::is_same_v<T, float> ? Type::F32 : Type::F64;

  /// By rows, and not initialized.
  static Block allocate(int64_t rows, int64_t columns) {
    auto room = std::make_shared<Temporary>(allocateTemporary(rows * columns * sizeof(T)));
    auto* data = reinterpret_cast<T*>(room->get());
    return {{data, rows > 1 ? columns : 0, columns > 1 ? 1 : 0}, std::move(room)};
  }

  static Block filled(int64_t rows, int64_t columns, double value) {
    Block block = allocate(rows, columns);
    std::fill_n(block.plane.data, rows * columns, static_cast<T>(value));
    return block;
  }

  Block transposed() && { return {plane.transposed(), std::move(room)}; }
  HostVector row(int64_t index, int64_t columns) const {
    return {kType, reinterpret_cast<std::byte*>(&plane.at(index, 0)), columns, plane.columnStep};
  }

  Plane<T> plane;
  std::shared_ptr<Temporary> room;  // none, if the elements are a stored tensor's
};

/// What a ragged matrix lacks of the region is zero.
template <typename T>
Block<T> loadBlock(const StoredMatrix& matrix, const Region& region) {
  if (matrix.rows.stride == 1 && matrix.columns.stride != 1) {
    return loadBlock<T>(matrix.transposed(), region.transposed()).transposed();
  }
  const int64_t rows = std::min(region.rows, matrix.rows.size - region.top);
  const int64_t columns = std::min(region.columns, matrix.columns.size - region.left);
  const bool isWhole = rows == region.rows && columns == region.columns;
  if (isWhole && matrix.type == Block<T>::kType) {
    return {{&matrix.row(region.top).at<T>(region.left), rows > 1 ? matrix.rows.stride : 0,
             columns > 1 ? matrix.columns.stride : 0}};
  }
  const Block<T> block = isWhole ? Block<T>::allocate(rows, columns)
                                 : Block<T>::filled(region.rows, region.columns, 0);
  for (int64_t row = 0; row < rows && columns > 0; ++row) {
    convert(matrix.row(region.top + row).slice(region.left, columns), block.row(row, columns));
  }
  return block;
}

/// It writes over an operand that nothing else holds.
template <typename T>
Block<T> combineBlocks(const Function& function, const std::array<Block<T>, 3>& operands,
                       int64_t rows, int64_t columns) {
  const std::array<Plane<const T>, 3> planes{operands[0].plane, operands[1].plane,
                                             operands[2].plane};
  rows = std::ranges::any_of(planes, &Plane<const T>::rowStep) ? rows : 1;
  columns = std::ranges::any_of(planes, &Plane<const T>::columnStep) ? columns : 1;
  const auto* spare = std::ranges::find_if(operands, [&](const Block<T>& it) {
    return it.room.use_count() == 1 && it.plane.rowStep == (rows > 1 ? columns : 0) &&
           it.plane.columnStep == (columns > 1 ? 1 : 0);
  });
  const Block<T> result = spare != operands.end() ? *spare : Block<T>::allocate(rows, columns);
  applyFunction(function, planes, rows, columns, result.plane);
  return result;
}

/// Reduces each row to one element, by halves, which keeps the error of a sum small.
template <typename T>
Block<T> foldRows(const Function& function, const Block<T>& block, int64_t rows, int64_t columns) {
  if (columns == 1) {
    return block;
  }
  Block<T> result = Block<T>::allocate(rows, piecesOf(columns, 2));
  for (Plane<T> rest = block.plane; columns > 1; rest = result.plane) {
    const int64_t pairs = columns / 2;
    columns -= pairs;
    applyFunction<T>(function, {rest, rest.from(0, columns)}, rows, pairs, result.plane);
    if (columns > pairs && rest.data != result.plane.data) {
      applyFunction<T>({}, {rest.from(0, pairs)}, rows, 1, result.plane.from(0, pairs));
    }
  }
  result.plane.columnStep = 0;
  return result;
}

/// For BLAS. The block is first replaced by a copy if its steps do not suit that.
template <typename T>
View viewOfBlock(Block<T>& block, int64_t rows, int64_t columns) {
  const auto byColumns = [](const Plane<T>& plane, int64_t height, int64_t width) {
    const int64_t leading = width == 1 ? height : plane.columnStep;
    const bool suits =
        (height == 1 || plane.rowStep == 1) && leading >= height && leading <= INT32_MAX;
    return HostMatrix{Block<T>::kType, suits ? reinterpret_cast<std::byte*>(plane.data) : nullptr,
                      height, width, leading};
  };
  if (const HostMatrix matrix = byColumns(block.plane, rows, columns); matrix.data != nullptr) {
    return {matrix};
  }
  // NOLINTBEGIN(readability-suspicious-call-argument)
  if (byColumns(block.plane.transposed(), columns, rows).data == nullptr) {
    const Block<T> copy = Block<T>::allocate(rows, columns);
    applyFunction<T>({}, {block.plane}, rows, columns, copy.plane);
    block = copy;
  }
  return {byColumns(block.plane.transposed(), columns, rows), Transpose::Yes};
  // NOLINTEND(readability-suspicious-call-argument)
}

/// A band of the widest matrix should fit the cache, and have rows enough for a quick product.
int64_t bandHeightOf(const Graph& graph) {
  constexpr int64_t kBandElements = 1 << 18;
  int64_t longest = 1;
  for (const Value& value : graph.values()) {
    longest = std::max({longest, value.rows(), value.columns()});
  }
  return std::clamp<int64_t>(kBandElements / longest, 32, 128);
}

/// It remembers the regions of values that have several readers, for as long as it lasts.
template <typename T>
class Evaluation {
 public:
  Evaluation(Host& host, const Graph& graph, const GraphMemory& memory, int64_t bandHeight)
      : host_(host), graph_(graph), memory_(memory), bandHeight_(bandHeight) {}

  void storeBand(ValueId id, const Member& member, int64_t top) {
    const StoredMatrix matrix = memory_.matrixOf(id, member);
    const int64_t rows = std::min(bandHeight_, matrix.rows.size - top);
    const int64_t columns = matrix.columns.size;
    if (rows > 0 && columns > 0) {
      const Block<T> block = compute(id, {member, top, rows, 0, columns});
      for (int64_t row = 0; row < rows; ++row) {
        convert(block.row(row, columns), matrix.row(top + row));
      }
    }
  }

 private:
  struct Remembered {
    ValueId id;
    Region region;
    Block<T> block;
  };

  Block<T> read(ValueId id, const Region& region) {
    if (graph_[id].place != Value::Place::Virtual) {
      return loadBlock<T>(memory_.matrixOf(id, region.member), region);
    }
    for (const Remembered& known : remembered_) {
      if (known.id == id && known.region == region) {
        return known.block;
      }
    }
    const Block<T> block = compute(id, region);
    if (graph_[id].readers > 1) {
      remembered_.push_back({id, region, block});
    }
    return block;
  }

  Block<T> compute(ValueId id, const Region& region) {
    const Value& value = graph_[id];
    switch (value.step) {
      case Value::Step::Index:
        return indices(value, region);
      case Value::Step::Bernoulli:
        return draws(value, region);
      case Value::Step::Pointwise:
        return pointwise(value, region);
      case Value::Step::Product:
        return product(value, region);
      case Value::Step::Reduction:
        return reduction(value, region);
      case Value::Step::Transposition:
        return read(value.operands[0], region.transposed()).transposed();
      case Value::Step::View:
        return loadBlock<T>(memory_.viewedMatrixOf(id, region.member), region);
      default:
        return Block<T>::filled(1, 1, value.number);
    }
  }

  Block<T> indices(const Value& value, const Region& region) const {
    if (value.axis < value.layout.rank - 2) {
      return Block<T>::filled(1, 1, region.member[value.axis]);
    }
    const bool ofColumns = value.axis == value.layout.rank - 1;
    const Region along = ofColumns ? region : region.transposed();
    Block<T> block = Block<T>::allocate(1, along.columns);
    for (int64_t at = 0; at < along.columns; ++at) {
      block.plane.data[at] = static_cast<T>(along.left + at);
    }
    return ofColumns ? block : std::move(block).transposed();
  }

  Block<T> draws(const Value& value, const Region& region) const {
    const uint64_t seed = randomBits(memory_.integerOf(value.operands[0], {}),
                                     memory_.integerOf(value.operands[1], {}));
    int64_t member = 0;
    for (int axis = 0; axis < value.layout.rank - 2; ++axis) {
      member = member * value.layout.size(axis) + region.member[axis];
    }
    const Block<T> block = Block<T>::allocate(region.rows, region.columns);
    for (int64_t row = 0; row < region.rows; ++row) {
      vectorized([seed, threshold = thresholdOf(value.number), size = region.columns,
                  to = &block.plane.at(row, 0),
                  first = (member * value.rows() + region.top + row) * value.columns() +
                          region.left]() ANYWARP_INLINE {
        for (int64_t at = 0; at < size; ++at) {
          to[at] = uniformBits(seed, first + at) < threshold;
        }
      });
    }
    return block;
  }

  Block<T> pointwise(const Value& value, const Region& region) {
    std::array<Block<T>, 3> blocks;
    for (size_t position = 0; position < value.operands.size(); ++position) {
      const Value& operand = graph_[value.operands[position]];
      const bool hasRows = operand.rows() > 1;
      const bool hasColumns = operand.columns() > 1;
      blocks[position] = read(value.operands[position],
                              {memberServing(operand, value, region.member),
                               hasRows ? region.top : 0, hasRows ? region.rows : 1,
                               hasColumns ? region.left : 0, hasColumns ? region.columns : 1});
    }
    return combineBlocks(value.function, blocks, region.rows, region.columns);
  }

  Block<T> product(const Value& value, const Region& region) {
    const auto length = [&](int which, int64_t most) {
      return memory_.lengthOf(value.lengths[which], value, region.member, most);
    };
    Region valid = region;
    valid.rows = length(0, region.top + region.rows) - region.top;
    valid.columns = length(1, region.left + region.columns) - region.left;
    if (valid.rows <= 0 || valid.columns <= 0) {
      return Block<T>::filled(1, 1, value.number);
    }
    Block<T> result = valid == region ? Block<T>::allocate(region.rows, region.columns)
                                      : Block<T>::filled(region.rows, region.columns, value.number);
    const View sums =
        viewOfBlock(result, region.rows, region.columns).block(0, 0, valid.rows, valid.columns);
    if (const int64_t depth = length(2, graph_[value.operands[0]].columns()); depth > 0) {
      multiplyPanels(value, valid, depth, sums);
    } else {
      fill(sums.stored, 0);
    }
    return result;
  }

  /// A costly operand is asked for once and in its whole depth, as a softmax in it needs that
  /// anyway. Any other right operand comes in panels that fit the cache.
  void multiplyPanels(const Value& value, const Region& region, int64_t depth, const View& sums) {
    constexpr int64_t kPanelSide = 512;
    const Value& a = graph_[value.operands[0]];
    const Value& b = graph_[value.operands[1]];
    const Region band{memberServing(a, value, region.member), region.top, region.rows, 0,
                      a.isCostly ? a.columns() : depth};
    Block<T> bandBlock = read(value.operands[0], band);
    const View bandView = viewOfBlock(bandBlock, band.rows, depth);
    const int64_t side = b.isCostly ? INT32_MAX : kPanelSide;
    for (int64_t left = 0; left < region.columns; left += side) {
      for (int64_t top = 0; top < depth; top += side) {
        const int64_t height = std::min(side, depth - top);
        const int64_t width = std::min(side, region.columns - left);
        Block<T> panel =
            read(value.operands[1], {memberServing(b, value, region.member), top,
                                     b.isCostly ? b.rows() : height, region.left + left, width});
        multiply(host_, Number::of(Block<T>::kType, 1), bandView.block(0, top, band.rows, height),
                 viewOfBlock(panel, height, width), Number::of(Block<T>::kType, top == 0 ? 0 : 1),
                 sums.block(0, left, band.rows, width));
      }
    }
  }

  /// Over members and rows it goes a band at a time, and forgets each band's blocks.
  Block<T> reduction(const Value& value, const Region& region) {
    const Value& x = graph_[value.operands[0]];
    const int64_t members = x.members() / value.members();
    const int64_t bands = x.rows() == value.rows() ? 1 : piecesOf(x.rows(), bandHeight_);
    if (members * bands == 1) {
      return reduceBand(value, region, 0, 0);
    }
    Block<T> total;
    for (int64_t part = 0; part < members * bands; ++part) {
      Block<T> block = Evaluation(host_, graph_, memory_, bandHeight_)
                           .reduceBand(value, region, part / bands, part % bands);
      total = part == 0 ? std::move(block)
                        : combineBlocks<T>(value.function, {std::move(total), std::move(block)},
                                           region.rows, region.columns);
    }
    return total;
  }

  Block<T> reduceBand(const Value& value, const Region& region, int64_t inGroup, int64_t band) {
    const Value& x = graph_[value.operands[0]];
    Region part = region;
    for (int axis = x.layout.rank - 2; axis-- > 0;) {
      const int64_t group = x.layout.size(axis) / value.layout.size(axis);
      part.member[axis] = region.member[axis] * group + inGroup % group;
      inGroup /= group;
    }
    if (x.rows() != value.rows()) {
      part.top = band * bandHeight_;
      part.rows = std::min(bandHeight_, x.rows() - part.top);
    }
    if (x.columns() != value.columns()) {
      part.columns = x.columns();
    }
    Block<T> block = read(value.operands[0], part);
    if (part.columns != region.columns) {
      block = foldRows(value.function, block, part.rows, part.columns);
    }
    if (part.rows != region.rows) {
      block = foldRows(value.function, std::move(block).transposed(), region.columns, part.rows)
                  .transposed();
    }
    return block;
  }

  Host& host_;
  const Graph& graph_;
  const GraphMemory& memory_;
  int64_t bandHeight_;
  std::vector<Remembered> remembered_;
};

template <typename T>
void runPasses(Host& host, const Graph& graph, const GraphMemory& memory) {
  const int64_t height = bandHeightOf(graph);
  for (const std::vector<ValueId>& pass : graph.passes()) {
    const Value& shape = graph[pass.front()];
    const int64_t bands = piecesOf(shape.rows(), height);
    host.forEach(shape.members() * bands, [&](Host& task, int64_t index) {
      Host alone = task.alone();
      Evaluation<T> evaluation(alone, graph, memory, height);
      for (const ValueId id : pass) {
        evaluation.storeBand(id, memberNumbered(shape, index / bands), index % bands * height);
      }
    });
  }
}

}  // namespace

void GraphRun::computeOnHost(Host& host) const {
  const GraphMemory memory(host, *graph, arguments);
  (graph->arithmetic() == Type::F32 ? runPasses<float> : runPasses<double>)(host, *graph, memory);
}

}  // namespace anywarp::math::dnn
