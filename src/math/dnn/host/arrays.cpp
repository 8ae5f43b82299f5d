#include "math/dnn/host/arrays.h"

#include "math/host/convert.h"

namespace anywarp::math::dnn {
namespace {

Vector extentOf(const Tensor& tensor) {
  const auto [lowest, end] = tensor.span();
  return {tensor.type, tensor.data + lowest * sizeOf(tensor.type), end - lowest};
}

Tensor movedWith(Tensor tensor, const HostVector& extent) {
  tensor.data += reinterpret_cast<Address>(extent.data) - extentOf(tensor).data;
  return tensor;
}

struct CopiedAxis {
  int64_t size;
  int64_t from;  // strides
  int64_t to;
};

/// The destination's innermost axis comes first, and neighbours are joined where they can be.
std::vector<CopiedAxis> axesOfCopy(const Tensor& from, const Tensor& to) {
  std::vector<CopiedAxis> axes;
  for (int axis = 0; axis < to.rank; ++axis) {
    if (to.size(axis) > 1) {
      axes.push_back({to.size(axis), from.axes[axis].stride, to.axes[axis].stride});
    }
  }
  std::ranges::sort(axes, {}, [](const CopiedAxis& axis) { return std::abs(axis.to); });
  std::vector<CopiedAxis> joined{axes.empty() ? CopiedAxis{1, 1, 1} : axes.front()};
  for (size_t index = 1; index < axes.size(); ++index) {
    CopiedAxis& last = joined.back();
    if (axes[index].from == last.from * last.size && axes[index].to == last.to * last.size) {
      last.size *= axes[index].size;
    } else {
      joined.push_back(axes[index]);
    }
  }
  return joined;
}

template <typename T>
void scaleAndAdd(Host& host, const Tensor& result, const Output& output) {
  auto* values = reinterpret_cast<T*>(result.data);
  const auto alpha = static_cast<T>(output.alpha);
  const auto beta = static_cast<T>(output.beta);
  const auto* old = reinterpret_cast<const T*>(
      beta != 0 ? packedCopy(host, output.tensor, result.type).data : Address{});
  Arrays<T>(host).forEach(result.elements(), 1, [=](int64_t index) ANYWARP_INLINE {
    values[index] = alpha * values[index] + (old != nullptr ? beta * old[index] : 0);
  });
}

}  // namespace

Tensor reachToRead(Host& host, const Tensor& tensor) {
  return movedWith(tensor, host.read(extentOf(tensor)));
}

Tensor reachToWrite(Host& host, const Tensor& tensor) {
  return movedWith(tensor, host.write(extentOf(tensor)));
}

void copy(Host& host, const Tensor& from, const Tensor& to) {
  constexpr int64_t kPiece = 32768;
  const std::vector<CopiedAxis> axes = axesOfCopy(from, to);
  const CopiedAxis& inner = axes.front();
  host.forEach(piecesOf(to.elements(), kPiece), [&](Host& /*task*/, int64_t piece) {
    const int64_t end = std::min(to.elements(), (piece + 1) * kPiece);
    for (int64_t first = piece * kPiece; first < end;) {
      const int64_t count = std::min(end - first, inner.size - first % inner.size);
      HostVector source{from.type, reinterpret_cast<std::byte*>(from.data), count, inner.from};
      HostVector target{to.type, reinterpret_cast<std::byte*>(to.data), count, inner.to};
      int64_t rest = first;
      for (const CopiedAxis& axis : axes) {
        source.data += rest % axis.size * axis.from * sizeOf(from.type);
        target.data += rest % axis.size * axis.to * sizeOf(to.type);
        rest /= axis.size;
      }
      convert(source, target);
      first += count;
    }
  });
}

Tensor packedCopy(Host& host, const Tensor& from, Type type) {
  const Tensor result =
      from.packedAt(type, reinterpret_cast<Address>(host.temporary(type, from.elements()).data));
  copy(host, from, result);
  return result;
}

void blend(Host& host, const Tensor& result, const Output& output) {
  if (!output.overwrites()) {
    (result.type == Type::F32 ? scaleAndAdd<float> : scaleAndAdd<double>)(host, result, output);
  }
  copy(host, result, output.tensor);
}

}  // namespace anywarp::math::dnn
