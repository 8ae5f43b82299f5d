#include "math/dnn/sampling.h"

#include <cmath>

#include "math/dnn/host/arrays.h"

namespace anywarp::math::dnn {
namespace {

/// Calls `visit(element of the grid, element of theta, what the latter is multiplied by)`.
template <typename Visit>
void forEachTermOfGrid(const Tensor& grid, const Visit& visit) {
  const auto coordinate = [](int64_t index, int64_t size) {
    return size > 1 ? 2.0 * (index % size) / (size - 1) - 1 : 0;
  };
  for (int64_t at = 0; at < grid.elements(); ++at) {
    const int64_t row = at / grid.elements(1) * 6 + at % 2 * 3;
    visit(at, row, coordinate(at / 2, grid.size(2)));
    visit(at, row + 1, coordinate(at / grid.elements(2), grid.size(1)));
    visit(at, row + 2, 1.0);
  }
}

/// Calls `visit(pixel, weight, its slope by x, its slope by y)` for the pixels around a point.
template <typename T, typename Visit>
void forEachCorner(const Tensor& image, const T* point, const Visit& visit) {
  const T height = image.size(2);
  const T width = image.size(3);
  const T x = (point[0] + 1) / 2 * (width - 1);
  const T y = (point[1] + 1) / 2 * (height - 1);
  for (int corner = 0; corner < 4; ++corner) {
    const bool right = corner % 2 == 1;
    const bool lower = corner / 2 == 1;
    const T column = std::floor(x) + T(right);
    const T row = std::floor(y) + T(lower);
    if (column >= 0 && column < width && row >= 0 && row < height) {
      const T across = 1 - std::abs(x - column);
      const T down = 1 - std::abs(y - row);
      visit(static_cast<int64_t>(row) * image.size(3) + static_cast<int64_t>(column), across * down,
            (right ? down : -down) * (width - 1) / 2,
            (lower ? across : -across) * (height - 1) / 2);
    }
  }
}

void expectFit(const Tensor& x, const Tensor& grid, const Tensor& y) {
  expect(x.rank == 4);
  expectSameSizes(y, Tensor::packed({}, 0, {x.size(0), x.size(1), grid.size(1), grid.size(2)}));
  expect(grid.size(0) == x.size(0));
}

}  // namespace

void affineGrid(const Stream& stream, const Tensor& theta, const Tensor& grid) {
  dispatchOnArrays(stream, "affine grid", 0, grid.type, [=]<typename T>(Arrays<T>& arrays) {
    const T* matrices = arrays.read(theta);
    T* points = arrays.write({grid});
    std::fill_n(points, grid.elements(), 0);
    forEachTermOfGrid(grid, [&](int64_t point, int64_t entry, double factor) {
      points[point] += matrices[entry] * factor;
    });
  });
}

void affineGridGradient(const Stream& stream, const Tensor& dGrid, const Tensor& dTheta) {
  dispatchOnArrays(stream, "affine grid", 0, dGrid.type, [=]<typename T>(Arrays<T>& arrays) {
    const T* points = arrays.read(dGrid);
    std::vector<double> sums(dTheta.elements());
    forEachTermOfGrid(dGrid, [&](int64_t point, int64_t entry, double factor) {
      sums[entry] += points[point] * factor;
    });
    std::ranges::copy(sums, arrays.write({dTheta}));
  });
}

void sampleBilinearly(const Stream& stream, const Tensor& x, const Tensor& grid, const Output& y) {
  expectFit(x, grid, y.tensor);
  const int64_t places = y.tensor.elements(2);
  const double cost = 10.0 * y.tensor.elements();
  dispatchOnArrays(stream, "sampler", cost, x.type, [=]<typename T>(Arrays<T>& arrays) {
    const T* images = arrays.read(x);
    const T* points = arrays.read(grid);
    T* results = arrays.write(y);
    arrays.host.forEachMember(x.size(0) * x.size(1), [&](Host& /*task*/, int64_t plane) {
      const T* pixels = images + plane * x.elements(2);
      for (int64_t place = 0; place < places; ++place) {
        T& sum = results[plane * places + place] = 0;
        forEachCorner(x, points + 2 * (plane / x.size(1) * places + place),
                      [&](int64_t pixel, T weight, T, T) { sum += weight * pixels[pixel]; });
      }
    });
  });
}

void samplingGradient(const Stream& stream, const Tensor& x, const Tensor& grid, const Tensor& dy,
                      const Output& dx, const Output& dGrid) {
  expectFit(x, grid, dy);
  expectSameSizes(x, dx.tensor);
  const int64_t places = dy.elements(2);
  const int64_t area = x.elements(2);
  dispatchOnArrays(
      stream, "sampler", 20.0 * dy.elements(), x.type, [=]<typename T>(Arrays<T>& arrays) {
        const T* images = arrays.read(x);
        const T* points = arrays.read(grid);
        const T* gradients = arrays.read(dy);
        T* byPixel = arrays.write(dx);
        T* byPoint = arrays.write(dGrid);
        std::fill_n(byPixel, x.elements(), 0);
        std::fill_n(byPoint, grid.elements(), 0);
        arrays.host.forEachMember(x.size(0), [&](Host& /*task*/, int64_t image) {
          for (int64_t at = image * dy.elements(1); at < (image + 1) * dy.elements(1); ++at) {
            const int64_t point = 2 * (image * places + at % places);
            forEachCorner(x, points + point, [&](int64_t pixel, T weight, T byX, T byY) {
              pixel += at / places * area;
              byPixel[pixel] += weight * gradients[at];
              byPoint[point] += byX * images[pixel] * gradients[at];
              byPoint[point + 1] += byY * images[pixel] * gradients[at];
            });
          }
        });
      });
}

}  // namespace anywarp::math::dnn
