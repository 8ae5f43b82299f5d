#include "math/dnn/batch_norm.h"

#include "math/dnn/kernels/tensors.h"

namespace anywarp::math::dnn {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kBatchNormPtx[]{
#embed "dnn/batch_norm.ptx" suffix(, 0)
};

bool isForEachElement(const BatchNorm& norm) { return norm.scale.elements() != norm.x.size(1); }

Verdict verdictOnNorm(const BatchNorm& norm, std::initializer_list<Tensor> batches,
                      std::initializer_list<Tensor> vectors) {
  return allHaveImages(batches, isForEachElement(norm)) && allHaveImages(vectors, true) &&
                 arithmeticOf(norm.x.type) == arithmeticOf(norm.scale.type)
             ? Verdict::yes()
             : Verdict::no("its kernels lack this layout, or this mixture of types");
}

class NormKernels {
 public:
  using Stage = NormParameters::Stage;

  NormKernels(const Stream& stream, const BatchNorm& norm)
      : stream_(stream),
        forEachElement_(isForEachElement(norm)),
        x_(images(norm.x)),
        type_(arithmeticOf(norm.x.type)),
        statistics_(stream, type_, x_.columns, 4, 1) {
    const auto statistic = [&](int which) {
      return statistics_.from(0, which).transposed().elements;
    };
    given = {.x = x_.elements,
             .scale = vector(norm.scale),
             .mean = statistic(0),
             .inverse = statistic(1),
             .shift = statistic(2),
             .tilt = statistic(3),
             .shape = x_.shape(),
             .epsilon = factorOf(Scalar::of(type_, norm.epsilon), type_)};
  }

  Batch images(const Tensor& batch) const { return imagesOf(batch, forEachElement_).value(); }
  static Elements vector(const Tensor& tensor) {
    return tensor.data != 0 ? imagesOf(tensor, true).value().elements : Elements{};
  }

  void sum(Stage stage, const Output& reported = {}, const Output& saved = {}) {
    constexpr int64_t kTermsOfThread = 32;
    constexpr int64_t kMostPieces = 1024;
    const bool byChannels = x_.elements.columnStep == 1;
    const int64_t width = byChannels ? 32 : 1;
    given.stage = stage;
    given.ways = static_cast<int>(kBlockThreads / width);
    given.pieceCount = static_cast<int>(
        std::min(piecesOf(x_.rows * x_.count, given.ways * kTermsOfThread), kMostPieces));
    const Scratch pieces(stream_, 2 * x_.columns * given.pieceCount * sizeOf(type_));
    given.pieces = pieces.address();
    given.reported = blendOf(reported, vector(reported.tensor));
    given.saved = blendOf(saved, vector(saved.tensor));
    start("sumPieces", {piecesOf(x_.columns, width), given.pieceCount});
    start("finishSums", {piecesOf(x_.columns, kBlockThreads)});
  }

  void normalize(Stage stage, const Output& result) {
    given.stage = stage;
    given.result = blendOf(result, images(result.tensor).elements);
    start("normalize", (x_.elements.columnStep == 1 ? x_.transposed() : x_).blocks());
  }

  NormParameters given{};

 private:
  void start(const char* kernel, const Blocks& blocks) const {
    launch(stream_, {kBatchNormPtx, kernel, type_}, blocks, given);
  }

  Stream stream_;
  bool forEachElement_;
  Batch x_;
  Type type_;
  TemporaryBatch statistics_;
};

}  // namespace

Verdict GivenNormalization::suitsKernels(const Capabilities& /*device*/) const {
  return verdictOnNorm(norm, {norm.x, y.tensor}, {norm.scale, bias, mean, variance});
}

void GivenNormalization::launchKernels(const Stream& stream) const {
  NormKernels kernels(stream, norm);
  kernels.given.bias = NormKernels::vector(bias);
  kernels.given.mean = NormKernels::vector(mean);
  kernels.given.variance = NormKernels::vector(variance);
  kernels.normalize(NormKernels::Stage::Variance, y);
}

Verdict BatchNormalization::suitsKernels(const Capabilities& /*device*/) const {
  return verdictOnNorm(
      norm, {norm.x, y.tensor},
      {norm.scale, bias, statistics.mean.tensor, statistics.unbiasedVariance.tensor,
       statistics.savedMean, statistics.savedInverseDeviation});
}

void BatchNormalization::launchKernels(const Stream& stream) const {
  NormKernels kernels(stream, norm);
  kernels.given.bias = NormKernels::vector(bias);
  kernels.sum(NormKernels::Stage::Mean, statistics.mean, {statistics.savedMean});
  kernels.sum(NormKernels::Stage::Variance, statistics.unbiasedVariance,
              {statistics.savedInverseDeviation});
  kernels.normalize(NormKernels::Stage::Variance, y);
}

Verdict BatchNormGradient::suitsKernels(const Capabilities& /*device*/) const {
  return verdictOnNorm(norm, {norm.x, dy, dx.tensor},
                       {norm.scale, savedMean, savedInverseDeviation, dScale.tensor, dBias.tensor});
}

void BatchNormGradient::launchKernels(const Stream& stream) const {
  NormKernels kernels(stream, norm);
  if (savedMean.data != 0) {
    kernels.given.mean = NormKernels::vector(savedMean);
    kernels.given.inverse = NormKernels::vector(savedInverseDeviation);
  } else {
    kernels.sum(NormKernels::Stage::Mean);
    kernels.sum(NormKernels::Stage::Variance);
  }
  kernels.given.dy = kernels.images(dy).elements;
  kernels.sum(NormKernels::Stage::Gradient, dScale, dBias);
  kernels.normalize(NormKernels::Stage::Gradient, dx);
}

}  // namespace anywarp::math::dnn
