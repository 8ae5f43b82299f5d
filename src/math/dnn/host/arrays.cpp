#include "math/dnn/host/arrays.h"

#include "math/host/convert.h"
#include "math/host/octets.h"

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

/// Between channels first and channels last: `down` runs along the destination, and `across` along
/// the source.
void transposeFloats(Host& host, const float* from, float* to, const CopiedAxis& down,
                     const CopiedAxis& across, const CopiedAxis& batch) {
  constexpr int64_t kSide = 64;  // the last block of each axis also takes what is left
  const int64_t high = std::max<int64_t>(down.size / kSide, 1);
  const int64_t wide = std::max<int64_t>(across.size / kSide, 1);
  Arrays<float>(host).forEach(
      batch.size * high * wide, kSide * kSide, [=](int64_t block) ANYWARP_INLINE {
        const int64_t member = block / (high * wide);
        const int64_t top = block % high * kSide;
        const int64_t left = block / high % wide * kSide;
        const float* source = from + member * batch.from + top * down.from + left;
        float* target = to + member * batch.to + left * across.to + top;
        const int64_t rows = top + kSide < high * kSide ? kSide : down.size - top;
        const int64_t columns = left + kSide < wide * kSide ? kSide : across.size - left;
        // The last piece of each axis goes back over the one before it.
        for (int64_t column = 0; column < columns; column += 4) {
          for (int64_t row = 0; row < rows; row += kOctet) {
            const int64_t x = std::min(column, columns - 4);
            const int64_t y = std::min(row, rows - kOctet);
            transposeRuns(source + y * down.from + x, down.from, target + x * across.to + y,
                          across.to);
          }
        }
      });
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
  if (from.type == Type::F32 && to.type == Type::F32 && (axes.size() == 2 || axes.size() == 3) &&
      inner.to == 1 && inner.size >= kOctet && axes[1].from == 1 && axes[1].size >= 4) {
    transposeFloats(host, reinterpret_cast<const float*>(from.data),
                    reinterpret_cast<float*>(to.data), inner, axes[1],
                    axes.size() == 3 ? axes[2] : CopiedAxis{1, 0, 0});
    return;
  }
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
