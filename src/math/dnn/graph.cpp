// Checks a graph, and decides what is stored and in which order.
#include "math/dnn/graph.h"

#include <numeric>
#include <ranges>

namespace anywarp::math::dnn {
namespace {

using Step = Value::Step;
using Place = Value::Place;
using Values = std::vector<Value>;

void expectFit(bool holds, const char* what) {
  if (!holds) {
    fail(Status::InvalidValue, "the sizes of {} do not go together", what);
  }
}

/// Whether each member of `few` stands for a whole number of those of `many`.
bool groupsMembers(const Value& few, const Value& many) {
  return std::ranges::all_of(std::views::iota(0, many.layout.rank - 2), [&](int axis) {
    return many.layout.size(axis) % few.layout.size(axis) == 0;
  });
}

void checkIntegers(const Value& value, const char* what) {
  if (value.step != Step::Given || value.isRagged() ||
      (value.layout.type != Type::I32 && value.layout.type != Type::I64)) {
    fail(Status::NotSupported, "{} must be plain inputs of a graph, and INT32 or INT64", what);
  }
  expectFit(value.rows() * value.columns() == 1, what);
}

void checkProduct(const Values& values, const Value& c) {
  const Value& a = values[c.operands[0]];
  const Value& b = values[c.operands[1]];
  expectFit(groupsMembers(a, c) && groupsMembers(b, c) && a.rows() == c.rows() &&
                a.columns() == b.rows() && b.columns() == c.columns(),
            "a product's matrices");
  if (std::max({a.rows(), a.columns(), b.columns()}) > INT32_MAX) {
    fail(Status::NotSupported, "a side of a product's matrix is 2^31 or more");
  }
  for (const ValueId lengths : c.lengths) {
    if (lengths != kNoValue) {
      checkIntegers(values[lengths], "a product's lengths");
      expectFit(groupsMembers(values[lengths], c), "a product and its lengths");
    }
  }
}

void checkView(const Value& whole, const Value& view) {
  const auto [lowest, end] = whole.layout.span();
  const bool hasMemory = whole.place == Place::Device ||
                         (whole.place == Place::Virtual && end == whole.layout.elements());
  if (!hasMemory || whole.isRagged() || lowest != 0) {
    fail(Status::NotSupported, "a ragged tensor, or a virtual one with gaps, cannot be reshaped");
  }
  expectFit(whole.layout.elements() == view.layout.elements() && view.layout.span().first == 0 &&
                view.layout.span().second <= end,
            "a reshaped tensor");
}

void checkValue(const Values& values, const Value& value) {
  if (value.isRagged()) {
    checkIntegers(values[value.offsets], "ragged offsets");
    expectFit(value.layout.rank > 2 && values[value.offsets].layout.size(0) >= value.layout.size(0),
              "a tensor and its ragged offsets");
  }
  if (value.place == Place::ByValue && (value.isWritten() || value.layout.elements() != 1)) {
    fail(Status::InvalidValue, "a tensor that is passed by value must be an input of one element");
  }
  for (const ValueId id : value.operands) {
    const Value& operand = values[id];
    if (value.step == Step::Pointwise) {
      operand.layout.broadcastTo(value.layout);
    } else if (value.step == Step::Bernoulli) {
      checkIntegers(operand, "a seed and an offset");
    } else if (value.step == Step::View) {
      checkView(operand, value);
    } else if (value.step == Step::Reduction) {
      expectFit(groupsMembers(value, operand) &&
                    (value.rows() == 1 || value.rows() == operand.rows()) &&
                    (value.columns() == 1 || value.columns() == operand.columns()),
                "a reduction's tensors");
    }
  }
  if (value.step == Step::Product) {
    checkProduct(values, value);
  }
  if (value.step == Step::Index && (value.axis < 0 || value.axis >= value.layout.rank)) {
    fail(Status::InvalidValue, "a tensor has no axis {} to take an index along", value.axis);
  }
}

/// What nothing stored depends on is left without readers.
void countReaders(Values& values) {
  for (const Value& value : std::views::reverse(values)) {
    if (!value.isUsed()) {
      continue;
    }
    for (const ValueId operand : value.operands) {
      ++values[operand].readers;
    }
    for (const ValueId id : {value.lengths[0], value.lengths[1], value.lengths[2], value.offsets}) {
      if (id != kNoValue) {
        ++values[id].readers;
        values[id].isCount = true;
      }
    }
  }
}

/// Attention gives zeros for a row whose scores are all minus infinity, where the softmax that its
/// graph spells out would give NaNs: in exp(score - one number for the row), with any masks
/// between, and in exp(...) / one number for the row.
void guardMaskedRows(Values& values) {
  using enum Function::Kind;
  const auto applies = [](const Value& value, Function::Kind kind) {
    return value.step == Step::Pointwise && value.function.kind == kind;
  };
  const auto appliesByRow = [&](const Value& value, Function::Kind kind) {
    return applies(value, kind) && values[value.operands[1]].columns() == 1;
  };
  for (Value& value : values) {
    if (applies(value, Exponential)) {
      Value* score = &values[value.operands[0]];
      while (applies(*score, Select)) {
        score = &values[score->operands[0]];
      }
      if (appliesByRow(*score, Subtract) && score->place == Place::Virtual) {
        score->function.kind = SubtractFromScore;
      }
    } else if (appliesByRow(value, Divide) && applies(values[value.operands[0]], Exponential)) {
      value.function.kind = DivideWeight;
    }
  }
}

/// Sets of the values' rows and columns that one index runs over.
class SharedSides {
 public:
  static int rowsOf(ValueId id) { return 2 * id; }
  static int columnsOf(ValueId id) { return 2 * id + 1; }

  explicit SharedSides(const Values& values) : values_(values), parents_(2 * values.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for (ValueId id = 0; id < std::ssize(values); ++id) {
      joinOperands(id);
    }
  }

  /// Those that some product gives for that side, if any does.
  ValueId lengthsOf(int side) const {
    ValueId found = kNoValue;
    for (const auto& [shortened, lengths] : shortened_) {
      if (lengths != kNoValue && rootOf(shortened) == rootOf(side)) {
        if (found != kNoValue && found != lengths) {
          fail(Status::NotSupported, "products give different lengths to one ragged tensor");
        }
        found = lengths;
      }
    }
    return found;
  }

 private:
  void joinOperands(ValueId id) {
    const Value& value = values_[id];
    if (value.step == Step::Product) {
      const ValueId a = value.operands[0];
      const ValueId b = value.operands[1];
      join(rowsOf(a), rowsOf(id));
      join(columnsOf(b), columnsOf(id));
      join(columnsOf(a), rowsOf(b));
      shortened_.insert(shortened_.end(), {{rowsOf(id), value.lengths[0]},
                                           {columnsOf(id), value.lengths[1]},
                                           {columnsOf(a), value.lengths[2]},
                                           {rowsOf(b), value.lengths[2]}});
    } else if (value.step == Step::Transposition) {
      join(rowsOf(value.operands[0]), columnsOf(id));
      join(columnsOf(value.operands[0]), rowsOf(id));
    } else if (value.step == Step::Pointwise || value.step == Step::Reduction) {
      for (const ValueId operand : value.operands) {
        join(rowsOf(operand), rowsOf(id));
        join(columnsOf(operand), columnsOf(id));
      }
    }
  }

  /// A plain input joins nothing: a scalar would tie together all sides of size 1.
  void join(int first, int second) {
    const auto sizeOfSide = [&](int side) {
      return side % 2 == 0 ? values_[side / 2].rows() : values_[side / 2].columns();
    };
    const auto isPlainInput = [&](int side) {
      return values_[side / 2].step == Step::Given && !values_[side / 2].isRagged();
    };
    if (sizeOfSide(first) == sizeOfSide(second) && !isPlainInput(first) && !isPlainInput(second)) {
      parents_[rootOf(second)] = rootOf(first);
    }
  }

  int rootOf(int side) const {
    while (parents_[side] != side) {
      side = parents_[side];
    }
    return side;
  }

  const Values& values_;
  std::vector<int> parents_;
  std::vector<std::pair<int, ValueId>> shortened_;
};

/// Offsets say where a member starts. Only the lengths of some product say where it ends.
void boundRaggedTensors(Values& values) {
  const SharedSides sides(values);
  for (ValueId id = 0; id < std::ssize(values); ++id) {
    Value& value = values[id];
    if (!value.isRagged() || !value.isUsed()) {
      continue;
    }
    value.bounds = {sides.lengthsOf(SharedSides::rowsOf(id)),
                    sides.lengthsOf(SharedSides::columnsOf(id))};
    if (value.bounds == std::array{kNoValue, kNoValue}) {
      fail(Status::NotSupported, "a ragged tensor needs the lengths of its sequences");
    }
    for (const ValueId lengths : value.bounds) {
      expectFit(lengths == kNoValue || groupsMembers(values[lengths], value),
                "a ragged tensor and its lengths");
    }
  }
}

/// Floats hold the indices and the lengths of any attention, but not every integer.
Type arithmeticFor(const Values& values) {
  constexpr int64_t kExactInFloats = int64_t{1} << 24;
  const auto needsDoubles = [&](const Value& value) {
    const Type type = value.layout.type;
    const bool holdsIntegers = (type == Type::I32 || type == Type::I64) &&
                               (value.isWritten() || value.rows() * value.columns() > 1);
    return type == Type::F64 || holdsIntegers ||
           (value.step == Step::Index && value.layout.size(value.axis) > kExactInFloats) ||
           (value.step == Step::Product && isInteger(values[value.operands[0]].layout.type));
  };
  return std::ranges::any_of(values, needsDoubles) ? Type::F64 : Type::F32;
}

/// Whether several bands of the reader ask for the same part of that operand.
bool isReadRepeatedly(const Value& operand, const Value& reader, size_t position) {
  if (reader.step == Step::Product && position == 1) {
    return true;
  }
  return (reader.step == Step::Product || reader.step == Step::Pointwise) &&
         operand.members() * operand.rows() < reader.members() * reader.rows();
}

/// A virtual value is stored after all if it would be computed again and again, unless it is
/// larger than every tensor of the program's.
void chooseTemporaries(Values& values, Type arithmetic) {
  int64_t largest = 0;
  std::vector<bool> repeated(values.size());
  for (const Value& value : values) {
    largest = std::max(largest, value.place == Place::Device ? value.layout.elements() : 0);
    for (size_t position = 0; value.isUsed() && position < value.operands.size(); ++position) {
      Value& operand = values[value.operands[position]];
      if (value.step == Step::View && operand.place == Place::Virtual) {
        operand.place = Place::Temporary;
        operand.layout.type = arithmetic;
      } else if (isReadRepeatedly(operand, value, position)) {
        repeated[value.operands[position]] = true;
      }
    }
  }
  for (size_t id = 0; id < values.size(); ++id) {
    Value& value = values[id];
    value.isCostly =
        value.place == Place::Virtual &&
        (value.step == Step::Product || value.step == Step::Reduction ||
         std::ranges::any_of(value.operands, [&](ValueId it) { return values[it].isCostly; }));
    if (value.isCostly && repeated[id] && value.layout.elements() <= largest) {
      value.place = Place::Temporary;
      value.layout = value.layout.packedAt(arithmetic, 0);
      value.isCostly = false;
    }
  }
}

bool haveSameBands(const Value& first, const Value& second) {
  return std::ranges::equal(std::span(first.layout.axes).first(first.layout.rank - 1),
                            std::span(second.layout.axes).first(second.layout.rank - 1), {},
                            &Axis::size, &Axis::size);
}

std::vector<std::vector<ValueId>> passesOf(const Values& values) {
  std::vector<std::vector<ValueId>> passes;
  std::vector<size_t> awaited(values.size());  // how many passes must end before it can be read
  for (ValueId id = 0; id < std::ssize(values); ++id) {
    for (const ValueId operand : values[id].operands) {
      awaited[id] = std::max(awaited[id], awaited[operand]);
    }
    if (values[id].isWritten()) {
      size_t pass = awaited[id];
      while (pass < passes.size() && !haveSameBands(values[passes[pass].front()], values[id])) {
        ++pass;
      }
      passes.resize(std::max(passes.size(), pass + 1));
      passes[pass].push_back(id);
      awaited[id] = pass + 1;
    }
  }
  return passes;
}

}  // namespace

Graph::Graph(std::vector<Value> values) : values_(std::move(values)) {
  for (const Value& value : values_) {
    checkValue(values_, value);
  }
  countReaders(values_);
  guardMaskedRows(values_);
  boundRaggedTensors(values_);
  arithmetic_ = arithmeticFor(values_);
  chooseTemporaries(values_, arithmetic_);
  passes_ = passesOf(values_);
}

double Graph::cost() const {
  double total = 0;
  for (const Value& value : values_) {
    const int64_t depth = value.step == Step::Product ? values_[value.operands[0]].columns() : 1;
    total += static_cast<double>(value.layout.elements()) * static_cast<double>(depth);
  }
  return total;
}

}  // namespace anywarp::math::dnn
