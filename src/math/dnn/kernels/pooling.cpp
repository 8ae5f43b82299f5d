#include "math/dnn/pooling.h"

#include "math/dnn/kernels/tensors.h"

namespace anywarp::math::dnn {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kPoolingPtx[]{
#embed "dnn/pooling.ptx" suffix(, 0)
};

PoolVolume poolVolumeOf(const Tensor& tensor) {
  PoolVolume volume{{.data = tensor.data, .rowStep = 1, .type = tensor.type}};
  for (int axis = 0; axis < 5; ++axis) {
    volume.sizes[axis] = static_cast<int>(tensor.size(axis));
    volume.strides[axis] = tensor.axes.at(axis).stride;
  }
  return volume;
}

Verdict verdictOnPool(std::initializer_list<Tensor> tensors) {
  const auto fits = [&](const Tensor& each) {
    return each.elements() <= INT32_MAX && each.type != Type::U8 && each.type != Type::I32 &&
           arithmeticOf(each.type) == arithmeticOf(tensors.begin()->type);
  };
  return std::ranges::all_of(tensors, fits)
             ? Verdict::yes()
             : Verdict::no("its kernels lack this size, or this mixture of types");
}

void launchPool(const Stream& stream, const char* kernel, const Pool& pool, const Tensor& x,
                const Tensor& y, const Output& result) {
  const PoolVolume written = poolVolumeOf(result.tensor);
  PoolParameters given{.x = poolVolumeOf(x),
                       .y = poolVolumeOf(y),
                       .dx = written,
                       .result = blendOf(result, written.elements),
                       .takesMaximum = pool.kind == Pool::Kind::Maximum,
                       .countsPadding = pool.kind == Pool::Kind::MeanWithPadding,
                       .propagatesNan = pool.propagatesNan};
  for (size_t axis = 0; axis < pool.slides.size(); ++axis) {
    given.slides[axis] = {static_cast<int>(pool.window.at(axis)),
                          static_cast<int>(pool.slides.at(axis).stride),
                          static_cast<int>(pool.slides.at(axis).before)};
  }
  launch(stream, {kPoolingPtx, kernel, arithmeticOf(x.type)},
         {piecesOf(result.tensor.elements(), kBlockThreads)}, given);
}

}  // namespace

Verdict Pooling::suitsKernels(const Capabilities& /*device*/) const {
  return verdictOnPool({x, y.tensor});
}

void Pooling::launchKernels(const Stream& stream) const {
  launchPool(stream, "pool", pool, x, y.tensor, y);
}

Verdict PoolGradient::suitsKernels(const Capabilities& /*device*/) const {
  return verdictOnPool({x, dy, dx.tensor});
}

void PoolGradient::launchKernels(const Stream& stream) const {
  launchPool(stream, "poolGradient", pool, x, dy, dx);
}

}  // namespace anywarp::math::dnn
