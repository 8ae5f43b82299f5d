// Where the host's library multiplies, it needs the images unfolded into a matrix with a row for
// each place of the filter. So do images that are too large to be gathered.
#include "math/blas/gemm.h"
#include "math/dnn/kernels/implicit.h"
#include "math/dnn/kernels/parameters.h"
#include "math/kernels/launch.h"
#include "math/kernels/scratch.h"

namespace anywarp::math::dnn {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kUnfoldingPtx[]{
#embed "dnn/unfolding.ptx" suffix(, 0)
};

/// Images are taken so many at a time that the unfolded matrix has about this many elements.
constexpr int64_t kUnfoldedElements = 1 << 24;

/// A volume, and its unfolded matrix. With a window of one tap, that has a column for each channel.
class Unfolded {
 public:
  Unfolded(const Stream& stream, const Tensor& volume, const Tensor& places,
           const Tensor& window = {}, const Slides& slides = {})
      : stream_(stream),
        volume_(volume),
        matrix_{arithmeticOf(volume.type), 0, volume.size(0) * places.elements(2),
                volume.size(1) * window.elements(2), volume.size(0) * places.elements(2)},
        room_(stream, matrix_.size() * sizeOf(matrix_.type)) {
    if (std::max(matrix_.size(), volume.elements()) > INT32_MAX) {
      fail(Status::NotSupported, "an image is too large to be unfolded");
    }
    matrix_.data = room_.address();
    parameters_ = {.volume = {.data = volume.data, .rowStep = 1, .type = volume.type},
                   .matrix = matrix_.data};
    for (int axis = 0; axis < 5; ++axis) {
      const Slide slide = axis < 2 ? Slide{} : slides[axis - 2];
      parameters_.axes[axis] = {volume.axes[axis].stride,
                                static_cast<int>(volume.size(axis)),
                                static_cast<int>((axis < 2 ? volume : places).size(axis)),
                                static_cast<int>(axis < 2 ? 1 : window.size(axis)),
                                static_cast<int>(slide.stride),
                                static_cast<int>(slide.dilation),
                                static_cast<int>(slide.before)};
    }
  }

  void fetch() const { start("unfold", matrix_.size()); }

  void store(double alpha, double beta) {
    parameters_.alpha = factorOf(Scalar::of(matrix_.type, alpha), matrix_.type);
    parameters_.beta = factorOf(Scalar::of(matrix_.type, beta), matrix_.type);
    start("fold", volume_.elements());
  }

  /// The columns of each group.
  Operand byColumns(int64_t groups, Transpose op = Transpose::No) const {
    const Matrix first = matrix_.block(0, 0, matrix_.rows, matrix_.columns / groups);
    return {{first, first.size()}, op};
  }

  /// For a filter, whose places are its taps: a row for each of a group's outputs.
  Operand byRows(int64_t groups, Transpose op) const {
    const Matrix first = matrix_.block(0, 0, matrix_.rows / groups, matrix_.columns);
    return {{first, first.rows}, op};
  }

 private:
  void start(const char* kernel, int64_t threads) const {
    launch(stream_, {kUnfoldingPtx, kernel, matrix_.type}, {piecesOf(threads, kBlockThreads)},
           parameters_);
  }

  Stream stream_;
  Tensor volume_;
  Matrix matrix_;
  Scratch room_;
  UnfoldParameters parameters_;
};

}  // namespace

void Convolution::launchKernels(const Stream& stream) const {
  if (!stream.capabilities().reachesHostMemory && canGather(*this)) {
    launchImplicitly(stream, *this);
    return;
  }
  const int64_t groups = this->groups();
  const auto multiply = [&](const Operand& a, const Operand& b, const Operand& c, bool adds) {
    gemm(stream, {a, b, c, c, groups, Scalar::of(c.type(), 1), Scalar::of(c.type(), adds ? 1 : 0)});
  };
  // A filter is a batch of images that are as large as the window, and so have one place each.
  Unfolded filter(stream, w, {}, w);
  if (result != Result::W) {
    filter.fetch();
  }
  const int64_t perImage = y.elements(2) * std::max(x.size(1) * w.elements(2), y.size(1));
  const int64_t step = std::max<int64_t>(kUnfoldedElements / perImage, 1);
  for (int64_t first = 0; first < x.size(0); first += step) {
    const int64_t count = std::min(step, x.size(0) - first);
    Unfolded inputs(stream, x.slice(0, first, count), y, w, slides);
    Unfolded outputs(stream, y.slice(0, first, count), y);
    if (result == Result::Y) {
      inputs.fetch();
      multiply(inputs.byColumns(groups), filter.byRows(groups, Transpose::Yes),
               outputs.byColumns(groups), false);
      outputs.store(alpha, beta);
    } else if (result == Result::X) {
      outputs.fetch();
      multiply(outputs.byColumns(groups), filter.byRows(groups, Transpose::No),
               inputs.byColumns(groups), false);
      inputs.store(alpha, beta);
    } else {
      inputs.fetch();
      outputs.fetch();
      multiply(outputs.byColumns(groups, Transpose::Yes), inputs.byColumns(groups),
               filter.byRows(groups, Transpose::No), first > 0);
    }
  }
  if (result == Result::W) {
    filter.store(alpha, beta);
  }
}

}  // namespace anywarp::math::dnn
