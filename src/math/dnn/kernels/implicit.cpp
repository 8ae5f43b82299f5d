// A side of each matrix runs over one axis of images or channels and three of space. Tables with an
// entry for each index of a side say where the elements lie: see Gather.
#include "math/dnn/kernels/implicit.h"

#include <numeric>

#include "math/blas/kernels/product.h"
#include "math/dnn/kernels/parameters.h"

namespace anywarp::math::dnn {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kImplicitPtx[]{
#embed "dnn/implicit.ptx" suffix(, 0)
};

/// The indices first, first + step, and so on, along one axis.
struct Progression {
  int64_t count = 1;
  int64_t first = 0;
  int64_t step = 1;
};
using Progressions = std::array<Progression, 3>;

Progressions wholeSpaceOf(const Tensor& volume) {
  return {Progression{volume.size(2)}, Progression{volume.size(3)}, Progression{volume.size(4)}};
}

/// One side of a matrix in a tensor.
struct TensorSide {
  int axis;  // of images or channels
  int64_t count;
  Progressions space;
};

struct TensorMatrix {
  const Tensor& tensor;
  int groupAxis;
  TensorSide rows;
  TensorSide columns;
};

class GatheredProduct {
 public:
  /// D = A B', in the tensors' groups.
  GatheredProduct(const Stream& stream, const Convolution& convolution,
                  const std::array<TensorMatrix, 3>& matrices)
      : stream_(stream), convolution_(convolution), matrices_(matrices) {}

  void launch() const {
    TableParameters given{};
    int64_t entries = 0;
    int64_t longest = 0;
    for (size_t index = 0; index < std::size(given.tables); ++index) {
      const TensorMatrix& matrix = matrices_.at(index / 2);
      auto& table = given.tables[index] =
          tableOf(matrix.tensor, index % 2 == 0 ? matrix.rows : matrix.columns);
      table.address = entries * sizeof(GatherEntry);
      entries += table.size;
      longest = std::max(longest, table.size);
    }
    const Scratch room(stream_, entries * static_cast<int64_t>(sizeof(GatherEntry)));
    for (auto& table : given.tables) {
      table.address += room.address();
    }
    math::launch(stream_, {kImplicitPtx, "tabulate", Type::I64},
                 {piecesOf(longest, kBlockThreads), std::ssize(given.tables)}, given);
    multiply(given);
  }

 private:
  /// Where channels lie together, they are the innermost part of any side that has them.
  bool hasChannelsInside() const { return convolution_.x.axes[1].stride == 1; }

  TableParameters::Table tableOf(const Tensor& tensor, const TensorSide& side) const {
    TableParameters::Table table{.size = side.count};
    const bool isFilter = &tensor == &convolution_.w;
    const int outer = hasChannelsInside() && (isFilter || side.axis == 1) ? 3 : 0;
    table.sizes[outer] = static_cast<int>(side.count);
    table.steps[outer] = {tensor.axes.at(side.axis).stride};
    for (int axis = 0; axis < 3; ++axis) {
      const Progression& run = side.space.at(axis);
      const auto entryOf = [&](int64_t index) {
        return GatherEntry{index * tensor.axes.at(2 + axis).stride, Gather::packed(axis, index)};
      };
      const int place = outer == 0 ? axis + 1 : axis;
      table.sizes[place] = static_cast<int>(run.count);
      table.steps[place] = entryOf(run.step);
      table.first.offset += entryOf(run.first).offset;
      table.first.coordinates += entryOf(run.first).coordinates;
      table.size *= run.count;
    }
    return table;
  }

  void multiply(const TableParameters& given) const {
    const int64_t groups = convolution_.groups();
    std::array<Batch, 3> batches;
    std::array<Gather, 3> gathers;
    for (size_t index = 0; index < matrices_.size(); ++index) {
      const auto& [tensor, groupAxis, rows, columns] = matrices_.at(index);
      const auto& [size, stride] = tensor.axes.at(groupAxis);
      const auto* const tables = &given.tables[2 * index];
      batches.at(index) = {
          {.data = tensor.data, .stride = size / groups * stride, .type = tensor.type},
          tables[0].size,
          tables[1].size,
          groups};
      Gather& gather = gathers.at(index);
      gather = {tables[0].address, tables[1].address, 0,
                nearestOf(tables[0]) < nearestOf(tables[1])};
      for (int axis = 0; axis < 3; ++axis) {
        gather.limits += Gather::packed(axis, tensor.size(2 + axis) - 1);
      }
    }
    const Type type = arithmeticOf(convolution_.x.type);
    BatchProduct{.a = batches[0],
                 .b = batches[1].transposed(),
                 .d = batches[2],
                 .alpha = Scalar::of(type, convolution_.alpha),
                 .beta = Scalar::of(type, convolution_.beta),
                 .gathers = {gathers[0], gathers[1], gathers[2]}}
        .launch(stream_);
  }

  /// How far apart the elements of its first two entries lie.
  static int64_t nearestOf(const TableParameters::Table& table) {
    for (int axis = 3; axis >= 0; --axis) {
      if (table.sizes[axis] > 1) {
        return std::abs(table.steps[axis].offset);
      }
    }
    return INT64_MAX;
  }

  Stream stream_;
  const Convolution& convolution_;
  std::array<TensorMatrix, 3> matrices_;
};

/// For y and w. An image's element under a tap is at the window's start plus the tap's distance.
void launchCorrelation(const Stream& stream, const Convolution& convolution) {
  const auto& [result, x, w, y, slides, alpha, beta] = convolution;
  Progressions starts;
  Progressions distances;
  for (int axis = 0; axis < 3; ++axis) {
    starts.at(axis) = {y.size(2 + axis), -slides.at(axis).before, slides.at(axis).stride};
    distances.at(axis) = {w.size(2 + axis), 0, slides.at(axis).dilation};
  }
  const int64_t outputs = w.size(0) / convolution.groups();
  const TensorSide windows{0, x.size(0), starts};
  const TensorSide under{1, w.size(1), distances};
  const TensorSide places{0, x.size(0), wholeSpaceOf(y)};
  const TensorSide taps{1, w.size(1), wholeSpaceOf(w)};
  const TensorSide filters{0, outputs};
  const TensorSide channels{1, outputs};
  if (result == Convolution::Result::Y) {
    GatheredProduct(stream, convolution,
                    {{{x, 1, windows, under}, {w, 0, filters, taps}, {y, 1, places, channels}}})
        .launch();
  } else {
    GatheredProduct(stream, convolution,
                    {{{x, 1, under, windows}, {y, 1, channels, places}, {w, 0, taps, filters}}})
        .launch();
  }
}

/// Along one axis, the elements of x whose padded index has one remainder by the stride. The same
/// taps reach them all: from the place `latest`, plus that tap's `earlier`.
struct Phase {
  Phase(const Slide& slide, int64_t size, int64_t window, int64_t first) {
    const int64_t padded = first + slide.before;
    const int64_t period = slide.stride / std::gcd(slide.stride, slide.dilation);
    int64_t tap = 0;
    while (tap < std::min(window, period) && (tap * slide.dilation - padded) % slide.stride != 0) {
      ++tap;
    }
    elements = {piecesOf(size - first, slide.stride), first, slide.stride};
    taps = {tap < period ? piecesOf(window - tap, period) : 0, tap, period};
    latest = {elements.count, (padded - tap * slide.dilation) / slide.stride};
    earlier = {taps.count, 0, -period * slide.dilation / slide.stride};
  }

  Progression elements;
  Progression taps;
  Progression latest;
  Progression earlier;
};

void launchTransposed(const Stream& stream, const Convolution& convolution) {
  const auto& [result, x, w, y, slides, alpha, beta] = convolution;
  const int64_t outputs = w.size(0) / convolution.groups();
  const auto phasesOf = [&](int axis) {
    return std::min(slides.at(axis).stride, x.size(2 + axis));
  };
  for (int64_t number = 0; number < phasesOf(0) * phasesOf(1) * phasesOf(2); ++number) {
    TensorSide elements{0, x.size(0)};
    TensorSide latest{0, x.size(0)};
    TensorSide earlier{1, outputs};
    TensorSide taps{0, outputs};
    int64_t rest = number;
    for (int axis = 0; axis < 3; rest /= phasesOf(axis++)) {
      const Phase phase(slides.at(axis), x.size(2 + axis), w.size(2 + axis), rest % phasesOf(axis));
      elements.space.at(axis) = phase.elements;
      latest.space.at(axis) = phase.latest;
      earlier.space.at(axis) = phase.earlier;
      taps.space.at(axis) = phase.taps;
    }
    const TensorSide channels{1, w.size(1)};
    GatheredProduct(stream, convolution,
                    {{{y, 1, latest, earlier}, {w, 0, channels, taps}, {x, 1, elements, channels}}})
        .launch();
  }
}

}  // namespace

bool canGather(const Convolution& convolution) {
  const auto& [result, x, w, y, slides, alpha, beta] = convolution;
  bool fits =
      std::max(x.size(0) * std::max(x.elements(2), y.elements(2)), w.elements()) <= INT32_MAX;
  for (int axis = 0; axis < 3; ++axis) {
    const Slide& slide = slides.at(axis);
    fits = fits && x.size(2 + axis) + std::abs(slide.before) + std::abs(slide.after) +
                           w.size(2 + axis) * slide.dilation <
                       Gather::kMostCoordinate;
  }
  return fits;
}

void launchImplicitly(const Stream& stream, const Convolution& convolution) {
  if (convolution.result == Convolution::Result::X) {
    launchTransposed(stream, convolution);
  } else {
    launchCorrelation(stream, convolution);
  }
}

}  // namespace anywarp::math::dnn
