#include "api/cudnn/engine.h"
#include "math/dnn/convolution.h"
#include "math/dnn/temporary_tensor.h"

namespace anywarp::math::cudnn {
namespace {

using Name = cudnnBackendAttributeName_t;
using Result = dnn::Convolution::Result;

struct ConvolutionForm {
  cudnnBackendDescriptorType_t kind;
  Result result;
  std::array<Name, 3> tensors;  // in the order of Result
  Name options, alpha, beta;
};

#define ANYWARP_FORM(kind, result, prefix, y, x, w)                                       \
  ConvolutionForm {                                                                       \
    CUDNN_BACKEND_OPERATION_CONVOLUTION_##kind##_DESCRIPTOR, result,                      \
        {prefix##y, prefix##x, prefix##w}, prefix##CONV_DESC, prefix##ALPHA, prefix##BETA \
  }
constexpr std::array kConvolutionForms{
    ANYWARP_FORM(FORWARD, Result::Y, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_, Y, X, W),
    ANYWARP_FORM(BACKWARD_DATA, Result::X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_, DY, DX, W),
    ANYWARP_FORM(BACKWARD_FILTER, Result::W, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_, DY, X,
                 DW)};
#undef ANYWARP_FORM

const ConvolutionForm* convolutionFormOf(const Node& operation) {
  const auto* form = std::ranges::find(kConvolutionForms, operation.kind, &ConvolutionForm::kind);
  return form != kConvolutionForms.end() ? form : nullptr;
}

dnn::Slides slidesIn(const Node& options) {
  const auto strides = options.integers(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES);
  const auto dilations = options.integers(CUDNN_ATTR_CONVOLUTION_DILATIONS);
  const auto before = options.integers(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS);
  const auto after = options.integers(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS);
  const size_t axes = options.integer(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS);
  expect(std::min({strides.size(), dilations.size(), before.size(), after.size()}) >= axes);
  std::vector<dnn::Slide> slides(axes);
  for (size_t axis = 0; axis < axes; ++axis) {
    slides[axis] = {strides[axis], dilations[axis], before[axis], after[axis]};
  }
  return slidesOf(slides);
}

/// Gives a tensor's term, for its descriptor.
using FindTerm = std::function<dnn::Term(const Node&)>;

dnn::Convolution convolutionIn(const Node& operation, const FindTerm& find) {
  const ConvolutionForm& form = *convolutionFormOf(operation);
  const Node& options = operation.child(form.options);
  const auto volume = [&](Result which) {
    const Node& node = operation.child(form.tensors[static_cast<size_t>(which)]);
    expect(!isByValue(node), Status::NotSupported);
    const Tensor tensor = find(node).tensor;
    expect(tensor.rank == options.integer(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS) + 2);
    return tensor.asVolume();
  };
  const auto mode =
      static_cast<cudnnConvolutionMode_t>(options.integer(CUDNN_ATTR_CONVOLUTION_CONV_MODE));
  return {form.result,
          volume(Result::X),
          flipped(volume(Result::W), mode),
          volume(Result::Y),
          slidesIn(options),
          operation.realOr(form.alpha, 1),
          operation.realOr(form.beta, 0)};
}

void runPointwise(const Stream& stream, const Pointwise& pointwise, const FindTerm& find) {
  std::array<dnn::Term, 2> terms;
  for (size_t which = 0; which < pointwise.operands.size(); ++which) {
    // With a factor of zero, clients pass any address, or none.
    const double factor = pointwise.factors[which];
    terms[which] = factor != 0 ? find(*pointwise.operands[which]) : dnn::Term{};
    terms[which].factor *= factor;
  }
  dnn::pointwise(stream, *pointwise.function, terms[0], terms[1], {find(*pointwise.output).tensor});
}

class StepwiseEngine final : public Engine {
 public:
  explicit StepwiseEngine(std::vector<Operation> operations) : operations_(std::move(operations)) {
    for (const Operation& operation : operations_) {
      if (convolutionFormOf(*operation.node) != nullptr) {
        convolutionIn(*operation.node, [](const Node& it) {
          return dnn::Term{layoutOf(it)};
        }).check();
        continue;
      }
      const Pointwise pointwise(*operation.node);
      expect(!isByValue(*pointwise.output));
      for (const Node* operand : pointwise.operands) {
        layoutOf(*operand).broadcastTo(layoutOf(*pointwise.output));
      }
    }
  }

  void run(const Stream& stream, const VariantPack& pack) const override {
    std::map<int64_t, dnn::TemporaryTensor> temporaries;
    const FindTerm find = [&](const Node& node) -> dnn::Term {
      Tensor tensor = layoutOf(node);
      if (isVirtual(node)) {
        return {temporaries.try_emplace(idOf(node), stream, tensor).first->second.tensor};
      }
      if (isByValue(node)) {
        return {{}, pack.valueOf(idOf(node), tensor.type).value().real()};
      }
      tensor.data = pack.addressOf(idOf(node));
      return {tensor};
    };
    for (const Operation& operation : operations_) {
      if (convolutionFormOf(*operation.node) != nullptr) {
        dnn::convolve(stream, convolutionIn(*operation.node, find));
      } else {
        runPointwise(stream, Pointwise(*operation.node), find);
      }
    }
  }

 private:
  std::vector<Operation> operations_;
};

}  // namespace

bool runsStepwise(const Operation& operation) {
  const auto holdsRagged = [](const std::vector<const Node*>& tensors) {
    return std::ranges::any_of(tensors, [](const Node* it) { return isRagged(*it); });
  };
  if (holdsRagged(operation.inputs) || holdsRagged(operation.outputs)) {
    return false;
  }
  if (operation.node->kind == CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR) {
    const std::optional<Function> function = Pointwise(*operation.node).function;
    return function && function->arity() <= 2;
  }
  return convolutionFormOf(*operation.node) != nullptr;
}

std::shared_ptr<const Engine> stepwiseEngine(std::vector<Operation> operations) {
  return std::make_shared<StepwiseEngine>(std::move(operations));
}

}  // namespace anywarp::math::cudnn
