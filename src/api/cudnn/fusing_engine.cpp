// Translates a graph's operations into the steps of a dnn::Graph.
#include "api/cudnn/engine.h"
#include "math/dnn/graph.h"

namespace anywarp::math::cudnn {
namespace {

using dnn::kNoValue;
using dnn::Value;
using dnn::ValueId;
using Kind = Function::Kind;
using Step = Value::Step;

Value applying(Kind kind, std::vector<ValueId> operands) {
  return {Step::Pointwise, std::move(operands), {kind}};
}

Value reducing(Kind kind, ValueId operand) { return {Step::Reduction, {operand}, {kind}}; }

Tensor withSidesSwapped(Tensor tensor) {
  std::swap(tensor.axes[tensor.rank - 2], tensor.axes[tensor.rank - 1]);
  return tensor;
}

Tensor withColumns(Tensor tensor, int64_t columns) {
  tensor.axes[tensor.rank - 1].size = columns;
  return tensor;
}

bool liesLike(const Tensor& first, const Tensor& second) {
  return std::ranges::equal(first.axes, second.axes, [](dnn::Axis a, dnn::Axis b) {
    return a.size == b.size && (a.size == 1 || a.stride == b.stride);
  });
}

class Translator {
 public:
  explicit Translator(const std::vector<Operation>& operations) {
    for (const Operation& operation : operations) {
      for (const Node* tensor : operation.outputs) {
        rank_ = std::max(rank_, layoutOf(*tensor).rank);
      }
    }
    for (const Operation& operation : operations) {
      translate(operation);
    }
  }

  std::vector<Value> values;
  /// The program's id for each value that it gives a place.
  std::vector<std::pair<ValueId, int64_t>> arguments;

 private:
  void translate(const Operation& operation) {
    const Node& node = *operation.node;
    switch (node.kind) {
      case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR:
        return pointwise(Pointwise(node));
      case CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR:
        return product(node);
      case CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR:
        return reduction(node);
      case CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR:
        return reshape(node);
      case CUDNN_BACKEND_OPERATION_RNG_DESCRIPTOR:
        return draws(node);
      case CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR:
        return attention(node);
      default:
        fail(Status::NotSupported,
             "a graph with {} may have nothing else but pointwise operations of one or two "
             "tensors, none of them ragged",
             operation.name());
    }
  }

  void pointwise(const Pointwise& given) {
    if (!given.function) {
      const auto axis = static_cast<int>(std::clamp<int64_t>(given.axis, -1, dnn::kMostAxes));
      define(*given.output, {.step = Step::Index, .axis = axis});
      return;
    }
    Value value{Step::Pointwise, {}, *given.function};
    for (const Node* operand : given.operands) {
      const double factor = given.factors[value.operands.size()];
      value.operands.push_back(factor == 0 ? constant(0) : scaled(read(*operand), factor));
    }
    define(*given.output, value);
  }

  void product(const Node& node) {
    const Node& options = node.child(CUDNN_ATTR_OPERATION_MATMUL_DESC);
    define(node.child(CUDNN_ATTR_OPERATION_MATMUL_CDESC),
           {.step = Step::Product,
            .operands = {read(node.child(CUDNN_ATTR_OPERATION_MATMUL_ADESC)),
                         read(node.child(CUDNN_ATTR_OPERATION_MATMUL_BDESC))},
            .number = options.realOr(CUDNN_ATTR_MATMUL_PADDING_VALUE, 0),
            .lengths = {readIfSet(node, CUDNN_ATTR_OPERATION_MATMUL_GEMM_M_OVERRIDE_DESC),
                        readIfSet(node, CUDNN_ATTR_OPERATION_MATMUL_GEMM_N_OVERRIDE_DESC),
                        readIfSet(node, CUDNN_ATTR_OPERATION_MATMUL_GEMM_K_OVERRIDE_DESC)}});
  }

  void reduction(const Node& node) {
    const ValueId x = read(node.child(CUDNN_ATTR_OPERATION_REDUCTION_XDESC));
    const Node& output = node.child(CUDNN_ATTR_OPERATION_REDUCTION_YDESC);
    const int64_t operation =
        node.child(CUDNN_ATTR_OPERATION_REDUCTION_DESC).integer(CUDNN_ATTR_REDUCTION_OPERATOR);
    const ValueId y = define(output, reductionOf(operation, x, shapeOf(output)));
    // cudnn-frontend gives the gradients of all heads the offsets of their sums by groups.
    if (values[y].isRagged() && values[x].offsets == values[y].offsets && values[x].isWritten()) {
      values[x].offsetUnit = values[x].layout.size(1) / values[y].layout.size(1);
    }
  }

  Value reductionOf(int64_t operation, ValueId x, const Tensor& result) {
    const Tensor whole = values[x].layout;
    const auto sumOf = [&](ValueId terms) { return add(result, reducing(Kind::Add, terms)); };
    switch (operation) {
      case CUDNN_REDUCE_TENSOR_ADD:
        return reducing(Kind::Add, x);
      case CUDNN_REDUCE_TENSOR_MUL:
        return reducing(Kind::Multiply, x);
      case CUDNN_REDUCE_TENSOR_MIN:
        return reducing(Kind::Minimum, x);
      case CUDNN_REDUCE_TENSOR_MAX:
        return reducing(Kind::Maximum, x);
      case CUDNN_REDUCE_TENSOR_AMAX:
        return reducing(Kind::Maximum, add(whole, applying(Kind::Absolute, {x})));
      case CUDNN_REDUCE_TENSOR_AVG:
        return applying(Kind::Divide,
                        {sumOf(x), constant(1.0 * whole.elements() / result.elements())});
      case CUDNN_REDUCE_TENSOR_NORM1:
        return reducing(Kind::Add, add(whole, applying(Kind::Absolute, {x})));
      case CUDNN_REDUCE_TENSOR_NORM2:
        return applying(Kind::SquareRoot, {sumOf(add(whole, applying(Kind::Multiply, {x, x})))});
      case CUDNN_REDUCE_TENSOR_MUL_NO_ZEROS:
        return reducing(Kind::Multiply, add(whole, applying(Kind::Select, {x, constant(1), x})));
      default:
        fail(Status::InvalidValue, "{} is not a reduction", operation);
    }
  }

  /// The new strides are a view of the old tensor's memory. But cudnn-frontend gives a virtual
  /// tensor the strides of any of its operands, and then transposes it as if it were packed.
  void reshape(const Node& node) {
    const Node& input = node.child(CUDNN_ATTR_OPERATION_RESHAPE_XDESC);
    const Node& output = node.child(CUDNN_ATTR_OPERATION_RESHAPE_YDESC);
    const Tensor before = shapeOf(input);
    const Tensor swapped = withSidesSwapped(shapeOf(output));
    const bool transposes = liesLike(swapped, before) ||
                            (isVirtual(input) && liesLike(swapped, before.packedAt({}, 0)));
    define(output, {transposes ? Step::Transposition : Step::View, {read(input)}});
  }

  void draws(const Node& node) {
    const Node& options = node.child(CUDNN_ATTR_OPERATION_RNG_DESC);
    if (options.integer(CUDNN_ATTR_RNG_DISTRIBUTION) != CUDNN_RNG_DISTRIBUTION_BERNOULLI) {
      fail(Status::NotSupported, "of RNG's distributions, only BERNOULLI is supported");
    }
    if (!node.has(CUDNN_ATTR_OPERATION_RNG_OFFSET_DESC)) {
      fail(Status::NotSupported, "RNG needs a tensor for its seed, and one for its offset");
    }
    const double chance = options.realOr(CUDNN_ATTR_RNG_BERNOULLI_DIST_PROBABILITY, 0.5);
    expect(chance >= 0 && chance <= 1);
    define(node.child(CUDNN_ATTR_OPERATION_RNG_YDESC),
           {.step = Step::Bernoulli,
            .operands = {read(node.child(CUDNN_ATTR_OPERATION_RNG_SEED)),
                         read(node.child(CUDNN_ATTR_OPERATION_RNG_OFFSET_DESC))},
            .number = chance});
  }

  void attention(const Node& node) {
    if (node.has(CUDNN_ATTR_OPERATION_SDPA_FWD_BLOCK_MASK_DESC) ||
        node.has(CUDNN_ATTR_OPERATION_SDPA_FWD_PAGE_TABLE_KDESC) ||
        node.has(CUDNN_ATTR_OPERATION_SDPA_FWD_PAGE_TABLE_VDESC)) {
      fail(Status::NotSupported, "SDPA_FWD's block masks and page tables are not supported");
    }
    const ValueId q = read(node.child(CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC));
    const ValueId k = read(node.child(CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC));
    const ValueId v = read(node.child(CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC));
    const ValueId queries = readIfSet(node, CUDNN_ATTR_OPERATION_SDPA_FWD_SEQ_LEN_QDESC);
    const ValueId keys = readIfSet(node, CUDNN_ATTR_OPERATION_SDPA_FWD_SEQ_LEN_KVDESC);
    const Tensor square = withColumns(values[q].layout, values[k].rows());
    const Tensor column = withColumns(square, 1);

    const ValueId byColumns = add(withSidesSwapped(values[k].layout), {Step::Transposition, {k}});
    ValueId scores = add(
        square,
        {.step = Step::Product, .operands = {q, byColumns}, .lengths = {queries, keys, kNoValue}});
    if (const ValueId scale = readIfSet(node, CUDNN_ATTR_OPERATION_SDPA_FWD_SCALEDESC);
        scale != kNoValue) {
      scores = add(square, applying(Kind::Multiply, {scores, scale}));
    }
    if (keys != kNoValue) {
      const ValueId index = add(square, {.step = Step::Index, .axis = rank_ - 1});
      const ValueId present = add(square, applying(Kind::Less, {index, keys}));
      scores = add(square, applying(Kind::Select, {scores, constant(-INFINITY), present}));
    }
    const ValueId greatest = add(column, reducing(Kind::Maximum, scores));
    const ValueId lowered = add(square, applying(Kind::Subtract, {scores, greatest}));
    const ValueId weights = add(square, applying(Kind::Exponential, {lowered}));
    const ValueId sums = add(column, reducing(Kind::Add, weights));
    const ValueId shares = add(square, applying(Kind::Divide, {weights, sums}));
    const ValueId o = define(
        node.child(CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC),
        {.step = Step::Product, .operands = {shares, v}, .lengths = {queries, kNoValue, keys}});
    if (const Type type = values[o].layout.type; type == Type::F16 || type == Type::BF16) {
      values[shares].layout.type = type;  // they need no more digits than the result has
    }
    if (node.has(CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC)) {
      define(node.child(CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC),
             applying(Kind::Add, {greatest, add(column, applying(Kind::Logarithm, {sums}))}));
    }
  }

  /// With axes of size 1 added at its end, up to the graph's rank.
  Tensor shapeOf(const Node& tensor) const {
    Tensor shape = layoutOf(tensor);
    if (shape.elements(rank_) != 1) {
      fail(Status::NotSupported, "the tensor {} has more axes than any output", idOf(tensor));
    }
    shape.rank = rank_;
    return shape;
  }

  /// A virtual value of our own.
  ValueId add(const Tensor& shape, Value value) {
    value.layout = shape.packedAt(Type::F32, 0);
    values.push_back(std::move(value));
    return static_cast<ValueId>(values.size() - 1);
  }

  ValueId constant(double number) {
    return add({.rank = rank_}, {.step = Step::Constant, .number = number});
  }

  ValueId scaled(ValueId x, double factor) {
    const Tensor shape = values[x].layout;
    return factor == 1 ? x : add(shape, applying(Kind::Multiply, {x, constant(factor)}));
  }

  ValueId define(const Node& tensor, Value value) {
    if (isRagged(tensor)) {
      value.offsets = read(tensor.child(CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC));
    }
    const auto id = static_cast<ValueId>(values.size());
    if (!known_.emplace(idOf(tensor), id).second) {
      fail(Status::NotSupported, "the tensor {} is both an input and an output", idOf(tensor));
    }
    value.layout = shapeOf(tensor);
    if (!isVirtual(tensor)) {
      value.place = isByValue(tensor) ? Value::Place::ByValue : Value::Place::Device;
      arguments.emplace_back(id, idOf(tensor));
    } else if (value.step == Step::Given) {
      fail(Status::InvalidValue, "nothing writes the virtual tensor {}", idOf(tensor));
    }
    values.push_back(std::move(value));
    return id;
  }

  ValueId read(const Node& tensor) {
    const auto found = known_.find(idOf(tensor));
    if (found == known_.end()) {
      return define(tensor, {});
    }
    const Value& value = values[found->second];
    if (isVirtual(tensor) ? !value.layout.hasSizesOf(shapeOf(tensor))
                          : !liesLike(value.layout, shapeOf(tensor))) {
      fail(Status::InvalidValue, "two different tensors have the id {}", idOf(tensor));
    }
    return found->second;
  }

  ValueId readIfSet(const Node& node, cudnnBackendAttributeName_t name) {
    return node.has(name) ? read(node.child(name)) : kNoValue;
  }

  int rank_ = 2;
  std::map<int64_t, ValueId> known_;  // by the program's ids
};

class FusingEngine final : public Engine {
 public:
  explicit FusingEngine(Translator translated)
      : graph_(std::make_shared<dnn::Graph>(std::move(translated.values))),
        arguments_(std::move(translated.arguments)) {}

  void run(const Stream& stream, const VariantPack& pack) const override {
    std::vector<Scalar> bound(graph_->values().size());
    for (const auto& [place, id] : arguments_) {
      const Value& value = (*graph_)[place];
      if (value.isUsed() && value.place == Value::Place::ByValue) {
        bound[place].known = pack.valueOf(id, value.layout.type);
      } else if (value.isUsed()) {
        bound[place].address = pack.addressOf(id);
      }
    }
    dispatch(stream, dnn::GraphRun{graph_, std::move(bound)});
  }

 private:
  std::shared_ptr<const dnn::Graph> graph_;
  std::vector<std::pair<ValueId, int64_t>> arguments_;
};

}  // namespace

std::shared_ptr<const Engine> fusingEngine(const std::vector<Operation>& operations) {
  return std::make_shared<FusingEngine>(Translator(operations));
}

}  // namespace anywarp::math::cudnn
