#include "api/cudnn/operations.h"

namespace anywarp::math::cudnn {
namespace {

using Kind = Function::Kind;

/// cudnn-frontend allows 250.
constexpr size_t kMostOperations = 1000;

struct OperationForm {
  cudnnBackendDescriptorType_t kind;
  const char* name;
  /// The attributes that may hold its outputs. There are none if it is not supported.
  std::array<int, 2> outputs{};
};

#define ANYWARP_FORM(kind, ...)                                         \
  {                                                                     \
    CUDNN_BACKEND_OPERATION_##kind##_DESCRIPTOR, #kind, { __VA_ARGS__ } \
  }
constexpr auto kOperationForms = std::to_array<OperationForm>({
    ANYWARP_FORM(CONVOLUTION_FORWARD, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y),
    ANYWARP_FORM(CONVOLUTION_BACKWARD_DATA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX),
    ANYWARP_FORM(CONVOLUTION_BACKWARD_FILTER, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW),
    ANYWARP_FORM(POINTWISE, CUDNN_ATTR_OPERATION_POINTWISE_YDESC,
                 CUDNN_ATTR_OPERATION_POINTWISE_DXDESC),
    ANYWARP_FORM(MATMUL, CUDNN_ATTR_OPERATION_MATMUL_CDESC),
    ANYWARP_FORM(REDUCTION, CUDNN_ATTR_OPERATION_REDUCTION_YDESC),
    ANYWARP_FORM(RESHAPE, CUDNN_ATTR_OPERATION_RESHAPE_YDESC),
    ANYWARP_FORM(RNG, CUDNN_ATTR_OPERATION_RNG_YDESC),
    ANYWARP_FORM(SDPA_FWD, CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC,
                 CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC),
    ANYWARP_FORM(BLOCK_SCALE_DEQUANTIZE),
    ANYWARP_FORM(BLOCK_SCALE_QUANTIZE),
    ANYWARP_FORM(BN_BWD_WEIGHTS),
    ANYWARP_FORM(BN_FINALIZE_STATISTICS),
    ANYWARP_FORM(CONCAT),
    ANYWARP_FORM(CONTRACT_BAND_MATRIX),
    ANYWARP_FORM(DIAGONAL_BAND_MASK),
    ANYWARP_FORM(EXPAND_BAND_MATRIX),
    ANYWARP_FORM(GEN_STATS),
    ANYWARP_FORM(MOE_GROUPED_MATMUL),
    ANYWARP_FORM(NORM_BACKWARD),
    ANYWARP_FORM(NORM_FORWARD),
    ANYWARP_FORM(PAGED_CACHE_LOAD),
    ANYWARP_FORM(RESAMPLE_BWD),
    ANYWARP_FORM(RESAMPLE_FWD),
    ANYWARP_FORM(SDPA_BWD),
    ANYWARP_FORM(SIGNAL),
    ANYWARP_FORM(SOFTMAX),
});
#undef ANYWARP_FORM

Operation operationOf(const std::shared_ptr<const Node>& node) {
  Operation operation{node};
  const auto* form = std::ranges::find(kOperationForms, node->kind, &OperationForm::kind);
  if (form == kOperationForms.end() || form->outputs[0] == 0) {
    fail(Status::NotSupported, "a graph's operation {} is not supported", operation.name());
  }
  for (const auto& [name, attribute] : node->attributes) {
    const bool isOutput = name == form->outputs[0] || name == form->outputs[1];
    for (const auto& child : attribute.nodes) {
      if (child->kind == CUDNN_BACKEND_TENSOR_DESCRIPTOR) {
        (isOutput ? operation.outputs : operation.inputs).push_back(child.get());
      }
    }
  }
  return operation;
}

struct PointwiseForm {
  cudnnPointwiseMode_t mode;
  Kind kind;
};

constexpr auto kPointwiseForms = std::to_array<PointwiseForm>({
    {CUDNN_POINTWISE_BINARY_SELECT, Kind::Select},
    {CUDNN_POINTWISE_ADD, Kind::Add},
    {CUDNN_POINTWISE_SUB, Kind::Subtract},
    {CUDNN_POINTWISE_MUL, Kind::Multiply},
    {CUDNN_POINTWISE_DIV, Kind::Divide},
    {CUDNN_POINTWISE_MIN, Kind::Minimum},
    {CUDNN_POINTWISE_MAX, Kind::Maximum},
    {CUDNN_POINTWISE_ADD_SQUARE, Kind::AddSquare},
    {CUDNN_POINTWISE_MOD, Kind::Remainder},
    {CUDNN_POINTWISE_POW, Kind::Power},
    {CUDNN_POINTWISE_ATAN2, Kind::Angle},
    {CUDNN_POINTWISE_CMP_EQ, Kind::Equal},
    {CUDNN_POINTWISE_CMP_NEQ, Kind::Unequal},
    {CUDNN_POINTWISE_CMP_GT, Kind::Greater},
    {CUDNN_POINTWISE_CMP_GE, Kind::AtLeast},
    {CUDNN_POINTWISE_CMP_LT, Kind::Less},
    {CUDNN_POINTWISE_CMP_LE, Kind::AtMost},
    {CUDNN_POINTWISE_LOGICAL_AND, Kind::And},
    {CUDNN_POINTWISE_LOGICAL_OR, Kind::Or},
    {CUDNN_POINTWISE_LOGICAL_NOT, Kind::Not},
    {CUDNN_POINTWISE_IDENTITY, Kind::Identity},
    {CUDNN_POINTWISE_SQRT, Kind::SquareRoot},
    {CUDNN_POINTWISE_ABS, Kind::Absolute},
    {CUDNN_POINTWISE_NEG, Kind::Negate},
    {CUDNN_POINTWISE_RECIPROCAL, Kind::Reciprocal},
    {CUDNN_POINTWISE_RSQRT, Kind::ReciprocalRoot},
    {CUDNN_POINTWISE_CEIL, Kind::Ceiling},
    {CUDNN_POINTWISE_FLOOR, Kind::Floor},
    {CUDNN_POINTWISE_EXP, Kind::Exponential},
    {CUDNN_POINTWISE_LOG, Kind::Logarithm},
    {CUDNN_POINTWISE_SIN, Kind::Sine},
    {CUDNN_POINTWISE_COS, Kind::Cosine},
    {CUDNN_POINTWISE_TAN, Kind::Tangent},
    {CUDNN_POINTWISE_ERF, Kind::Erf},
    {CUDNN_POINTWISE_RELU_FWD, Kind::Relu},
    {CUDNN_POINTWISE_TANH_FWD, Kind::Tanh},
    {CUDNN_POINTWISE_SIGMOID_FWD, Kind::Sigmoid},
    {CUDNN_POINTWISE_ELU_FWD, Kind::Elu},
    {CUDNN_POINTWISE_GELU_FWD, Kind::Gelu},
    {CUDNN_POINTWISE_SOFTPLUS_FWD, Kind::Softplus},
    {CUDNN_POINTWISE_SWISH_FWD, Kind::Swish},
    {CUDNN_POINTWISE_GELU_APPROX_TANH_FWD, Kind::GeluByTanh},
});

Function functionOf(const Node& options) {
  const int64_t mode = options.integer(CUDNN_ATTR_POINTWISE_MODE);
  // The backward modes are in the order of the forward ones.
  const bool backward =
      mode >= CUDNN_POINTWISE_RELU_BWD && mode <= CUDNN_POINTWISE_GELU_APPROX_TANH_BWD;
  const int64_t forward =
      backward ? mode - CUDNN_POINTWISE_RELU_BWD + CUDNN_POINTWISE_RELU_FWD : mode;
  const auto* form = std::ranges::find(kPointwiseForms, forward, &PointwiseForm::mode);
  if (form == kPointwiseForms.end()) {
    fail(Status::NotSupported, "the pointwise mode {} is not supported", mode);
  }
  Function function{.kind = form->kind, .backward = backward};
  function.propagatesNan = propagates(static_cast<cudnnNanPropagation_t>(
      options.integerOr(CUDNN_ATTR_POINTWISE_NAN_PROPAGATION, CUDNN_PROPAGATE_NAN)));
  const int64_t precision = options.integerOr(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_DATA_FLOAT);
  if (form->kind == Kind::Relu) {
    function.coefficient = options.realOr(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, 0);
    function.least = options.realOr(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP, 0);
    function.greatest = options.realOr(CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, INFINITY);
  } else if (form->kind == Kind::Elu) {
    function.coefficient = options.realOr(CUDNN_ATTR_POINTWISE_ELU_ALPHA, 1);
  } else if (form->kind == Kind::Swish) {
    function.coefficient = options.realOr(CUDNN_ATTR_POINTWISE_SWISH_BETA, 1);
  } else if (form->kind == Kind::Softplus) {
    function.coefficient = options.realOr(CUDNN_ATTR_POINTWISE_SOFTPLUS_BETA, 1);
  } else if (form->kind == Kind::Divide &&
             (precision == CUDNN_DATA_INT32 || precision == CUDNN_DATA_INT64)) {
    function.kind = Kind::Quotient;
  }
  return function;
}

}  // namespace

std::string Operation::name() const {
  const auto* form = std::ranges::find(kOperationForms, node->kind, &OperationForm::kind);
  return form != kOperationForms.end() ? form->name
                                       : formatted("of the kind {}", static_cast<int>(node->kind));
}

std::vector<Operation> operationsInOrder(const Node& graph) {
  const auto& nodes = graph.children(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  if (nodes.size() > kMostOperations) {
    fail(Status::NotSupported, "a graph has more than {} operations", kMostOperations);
  }
  std::vector<Operation> operations;
  std::map<int64_t, size_t> writers;
  for (const auto& node : nodes) {
    for (const Node* output : operations.emplace_back(operationOf(node)).outputs) {
      if (!writers.emplace(idOf(*output), operations.size() - 1).second) {
        fail(Status::InvalidValue, "two operations write the tensor {}", idOf(*output));
      }
    }
  }
  enum class Progress { Waiting, Started, Placed };
  std::vector<Progress> progress(operations.size());
  std::vector<Operation> ordered;
  const auto place = [&](const auto& self, size_t index) -> void {
    if (progress[index] == Progress::Started) {
      fail(Status::InvalidValue, "a graph has a cycle");
    }
    if (progress[index] == Progress::Placed) {
      return;
    }
    progress[index] = Progress::Started;
    for (const Node* input : operations[index].inputs) {
      const auto writer = writers.find(idOf(*input));
      if (writer != writers.end() && writer->second != index) {
        self(self, writer->second);
      } else if (isVirtual(*input)) {
        fail(Status::InvalidValue, "nothing writes the virtual tensor {}", idOf(*input));
      }
    }
    progress[index] = Progress::Placed;
    ordered.push_back(operations[index]);
  };
  for (size_t index = 0; index < operations.size(); ++index) {
    place(place, index);
  }
  return ordered;
}

int64_t idOf(const Node& tensor) { return tensor.integer(CUDNN_ATTR_TENSOR_UNIQUE_ID); }

bool isVirtual(const Node& tensor) {
  return tensor.integerOr(CUDNN_ATTR_TENSOR_IS_VIRTUAL, 0) != 0;
}

bool isByValue(const Node& tensor) {
  return tensor.integerOr(CUDNN_ATTR_TENSOR_IS_BY_VALUE, 0) != 0;
}

bool isRagged(const Node& tensor) {
  return tensor.has(CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC) && !isVirtual(tensor);
}

Tensor layoutOf(const Node& tensor) {
  if (tensor.integerOr(CUDNN_ATTR_TENSOR_VECTOR_COUNT, 1) > 1 ||
      tensor.integerOr(CUDNN_ATTR_TENSOR_REORDERING_MODE, 0) != 0) {
    fail(Status::NotSupported, "vectorized and reordered tensors are not supported");
  }
  const auto declared = static_cast<cudnnDataType_t>(tensor.integer(CUDNN_ATTR_TENSOR_DATA_TYPE));
  const bool inFloats =
      isVirtual(tensor) && (declared == CUDNN_DATA_BOOLEAN || isInteger(typeOf(declared)));
  return tensorOf(inFloats ? Type::F32 : typeOf(declared),
                  tensor.integers(CUDNN_ATTR_TENSOR_DIMENSIONS),
                  tensor.integers(CUDNN_ATTR_TENSOR_STRIDES));
}

Pointwise::Pointwise(const Node& operation)
    : factors{operation.realOr(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, 1),
              operation.realOr(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, 1), 1} {
  const Node& options = operation.child(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
  if (options.integer(CUDNN_ATTR_POINTWISE_MODE) == CUDNN_POINTWISE_GEN_INDEX) {
    axis = options.integer(CUDNN_ATTR_POINTWISE_AXIS);
  } else {
    function = functionOf(options);
  }
  const bool backward = function && function->backward;
  const std::array names{
      CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
      backward ? CUDNN_ATTR_OPERATION_POINTWISE_DYDESC : CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
      CUDNN_ATTR_OPERATION_POINTWISE_TDESC};
  for (const auto name : std::span(names).first(function ? function->arity() : 0)) {
    operands.push_back(&operation.child(name));
  }
  output = &operation.child(backward ? CUDNN_ATTR_OPERATION_POINTWISE_DXDESC
                                     : CUDNN_ATTR_OPERATION_POINTWISE_YDESC);
}

VariantPack::VariantPack(const Node& node)
    : ids_(node.integers(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS)),
      addresses_(node.integers(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)) {
  expect(ids_.size() == addresses_.size());
  const auto overridden = node.attributes.find(CUDNN_ATTR_VARIANT_PACK_OVERRIDE_UNIQUE_IDS);
  if (overridden != node.attributes.end() && !overridden->second.values.empty()) {
    fail(Status::NotSupported, "a variant pack cannot override shapes. Make a plan for each.");
  }
}

Address VariantPack::addressOf(int64_t id) const {
  const auto found = std::ranges::find(ids_, id);
  if (found == ids_.end() || addresses_[found - ids_.begin()] == 0) {
    fail(Status::InvalidValue, "there is no address for the tensor {}", id);
  }
  return addresses_[found - ids_.begin()];
}

Number VariantPack::valueOf(int64_t id, Type type) const {
  return {type, reinterpret_cast<const void*>(addressOf(id))};
}

}  // namespace anywarp::math::cudnn
