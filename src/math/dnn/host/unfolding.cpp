#include "math/dnn/host/unfolding.h"

#include "math/blas/host/gemm.h"
#include "math/dnn/host/arrays.h"

namespace anywarp::math::dnn {
namespace {

using Result = Convolution::Result;

/// The unfolded matrix has about so many elements, but no fewer rows than a product needs.
constexpr int64_t kCachedElements = 1 << 17;
constexpr int64_t kFewestRows = 256;

/// One group's work. A *line* is a run of y along its last axis.
class GroupConvolution {
 public:
  /// The arrays are packed, and start at the group's first channel.
  GroupConvolution(Host& host, const Convolution& shapes, float* x, float* w, float* y)
      : arrays_(host),
        shapes_(shapes),
        x_(x),
        y_(y),
        width_(shapes.y.size(4)),
        filter_(matrixAt(w, shapes.w.elements(1), shapes.w.size(0) / shapes.groups())) {}

  void run() {
    const int64_t lines = shapes_.y.size(0) * linesOfImage();
    const int64_t rows = std::max(kFewestRows, kCachedElements / filter_.rows);
    const int64_t step = std::min(piecesOf(rows, width_), lines);
    float* inputs = arrays_.temporary(step * width_ * filter_.rows);
    float* outputs = arrays_.temporary(step * width_ * filter_.columns);
    for (int64_t first = 0; first < lines; first += step) {
      locateLines(first, std::min(step, lines - first));
      convolveLines(matrixAt(inputs, std::ssize(inY_) * width_, filter_.rows),
                    matrixAt(outputs, std::ssize(inY_) * width_, filter_.columns), first > 0);
    }
  }

 private:
  static constexpr int64_t kInPadding = -1;

  static HostMatrix matrixAt(float* data, int64_t rows, int64_t columns) {
    return {Type::F32, reinterpret_cast<std::byte*>(data), rows, columns, rows};
  }

  int64_t linesOfImage() const { return shapes_.y.size(2) * shapes_.y.size(3); }

  void locateLines(int64_t first, int64_t count) {
    const auto& [result, x, w, y, slides, alpha, beta] = shapes_;
    inY_.resize(count);
    inX_.resize(count * w.size(2) * w.size(3));
    for (int64_t line = 0; line < count; ++line) {
      const int64_t image = (first + line) / linesOfImage();
      const int64_t inImage = (first + line) % linesOfImage();
      inY_[line] = image * y.elements(1) + inImage * width_;
      for (int64_t tap = 0; tap < w.size(2) * w.size(3); ++tap) {
        const int64_t plane = coordinateOf(slides[0], inImage / y.size(3), tap / w.size(3));
        const int64_t row = coordinateOf(slides[1], inImage % y.size(3), tap % w.size(3));
        const bool inside = plane >= 0 && plane < x.size(2) && row >= 0 && row < x.size(3);
        inX_[tap * count + line] =
            inside ? image * x.elements(1) + (plane * x.size(3) + row) * x.size(4) : kInPadding;
      }
    }
  }

  static int64_t coordinateOf(const Slide& slide, int64_t place, int64_t tap) {
    return place * slide.stride + tap * slide.dilation - slide.before;
  }

  void convolveLines(const HostMatrix& inputs, const HostMatrix& outputs, bool isLater) {
    const auto product = [&](const View& a, const View& b, const HostMatrix& c, bool adds) {
      multiply(arrays_.host, Number::of(Type::F32, 1), a, b, Number::of(Type::F32, adds ? 1 : 0),
               {c});
    };
    if (shapes_.result != Result::X) {
      std::fill_n(reinterpret_cast<float*>(inputs.data), inputs.size(), 0);
      pairWithX(inputs, [](float& unfolded, const float& x) ANYWARP_INLINE { unfolded = x; });
    }
    if (shapes_.result == Result::Y) {
      product({inputs}, {filter_}, outputs, false);
      pairWithY(outputs, [](const float& unfolded, float& y) ANYWARP_INLINE { y = unfolded; });
      return;
    }
    pairWithY(outputs, [](float& unfolded, const float& y) ANYWARP_INLINE { unfolded = y; });
    if (shapes_.result == Result::W) {
      product({inputs, Transpose::Yes}, {outputs}, filter_, isLater);
      return;
    }
    product({outputs}, {filter_, Transpose::Yes}, inputs, false);
    pairWithX(inputs, [](const float& unfolded, float& x) ANYWARP_INLINE { x += unfolded; });
  }

  void pairWithY(const HostMatrix& outputs, auto visit) {
    arrays_.forEach(outputs.columns, outputs.rows, [&](int64_t channel) ANYWARP_INLINE {
      float* unfolded = reinterpret_cast<float*>(outputs.data) + channel * outputs.rows;
      float* y = y_ + channel * shapes_.y.elements(2);
      for (const int64_t start : inY_) {
        for (int64_t place = 0; place < width_; ++place) {
          visit(unfolded[place], y[start + place]);
        }
        unfolded += width_;
      }
    });
  }

  /// Leaves out what lies in the padding. A channel is one thread's.
  void pairWithX(const HostMatrix& inputs, auto visit) {
    const int64_t taps = shapes_.w.elements(2);
    arrays_.forEach(shapes_.w.size(1), taps * inputs.rows, [&](int64_t channel) ANYWARP_INLINE {
      for (int64_t tap = 0; tap < taps; ++tap) {
        pairTap(reinterpret_cast<float*>(inputs.data) + (channel * taps + tap) * inputs.rows,
                x_ + channel * shapes_.x.elements(2), tap, visit);
      }
    });
  }

  [[gnu::always_inline]] void pairTap(float* unfolded, float* x, int64_t tap, auto visit) const {
    const int64_t stride = shapes_.slides[2].stride;
    const int64_t shift = coordinateOf(shapes_.slides[2], 0, tap % shapes_.w.size(4));
    const int64_t begin = piecesOf(std::max<int64_t>(-shift, 0), stride);
    const int64_t end =
        std::min(width_, piecesOf(std::max<int64_t>(shapes_.x.size(4) - shift, 0), stride));
    const auto starts = std::span(inX_).subspan(tap / shapes_.w.size(4) * inY_.size(), inY_.size());
    for (const int64_t start : starts) {
      if (start != kInPadding) {
        for (int64_t place = begin; place < end; ++place) {
          visit(unfolded[place], x[start + shift + place * stride]);
        }
      }
      unfolded += width_;
    }
  }

  Arrays<float> arrays_;
  const Convolution& shapes_;
  float* x_;
  float* y_;
  int64_t width_;
  HostMatrix filter_;
  std::vector<int64_t> inY_;  // where each of the present lines starts
  std::vector<int64_t> inX_;  // the same for each tap of the outer axes in turn
};

}  // namespace

void convolveByUnfolding(Host& host, const Convolution& convolution) {
  Arrays<float> arrays(host);
  const auto reach = [&](const Tensor& tensor, Result role) {
    return role == convolution.result ? arrays.write(convolution.output())
                                      : const_cast<float*>(arrays.read(tensor));
  };
  float* x = reach(convolution.x, Result::X);
  float* w = reach(convolution.w, Result::W);
  float* y = reach(convolution.y, Result::Y);
  if (convolution.result == Result::X) {
    std::fill_n(x, convolution.x.elements(), 0);
  }
  const int64_t groups = convolution.groups();
  host.forEachMember(groups, [&](Host& own, int64_t group) {
    GroupConvolution(own, convolution, x + group * convolution.x.elements(1) / groups,
                     w + group * convolution.w.elements() / groups,
                     y + group * convolution.y.elements(1) / groups)
        .run();
  });
  arrays.storeOutputs();
}

}  // namespace anywarp::math::dnn
