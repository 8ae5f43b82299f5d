#include "math/dnn/softmax.h"

#include <bit>

#include "math/dnn/kernels/tensors.h"

namespace anywarp::math::dnn {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kSoftmaxPtx[]{
#embed "dnn/softmax.ptx" suffix(, 0)
};

}  // namespace

Verdict SoftmaxPass::suitsKernels(const Capabilities& /*device*/) const {
  return allHaveImages({values, gradients, result.tensor}, !form.alongChannels)
             ? Verdict::yes()
             : Verdict::no("its kernels lack this layout, or this mixture of types");
}

void SoftmaxPass::launchKernels(const Stream& stream) const {
  constexpr int64_t kColumnsOfThread = 4;
  const auto images = [&](const Tensor& each) {
    return imagesOf(each, !form.alongChannels).value();
  };
  const Batch input = images(values);
  // Neighbours read neighbours: along a distribution, or else across them.
  const bool shares = input.rows == 1 || input.elements.columnStep == 1;
  const auto ways = static_cast<int>(std::bit_floor(static_cast<uint64_t>(
      std::clamp<int64_t>(shares ? input.columns / kColumnsOfThread : 1, 1, kBlockThreads))));
  launch(stream,
         {kSoftmaxPtx, isGradient() ? "softmaxGradient" : "softmax", arithmeticOf(values.type)},
         {piecesOf(input.rows * input.count, kBlockThreads / ways)},
         SoftmaxParameters{input.elements, isGradient() ? images(gradients).elements : Elements{},
                           blendOf(result, images(result.tensor).elements), input.shape(), ways,
                           form.logarithmic});
}

}  // namespace anywarp::math::dnn
