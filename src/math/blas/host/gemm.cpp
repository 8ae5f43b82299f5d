// A product is cut into tiles. If BLAS has its form, it takes each as it is. Otherwise a thread
// widens a tile's panels, multiplies them with BLAS, and finishes the tile.
#include "math/blas/host/gemm.h"

#include "math/blas/gemm.h"
#include "math/blas/host/epilogue.h"
#include "math/blas/host/float_gemm.h"
#include "math/host/convert.h"
#include "math/host/fortran.h"

namespace anywarp::math {
namespace {

ANYWARP_ROUTINE(kGemm, gemm);
ANYWARP_ROUTINE(kThinGemm, gemv);

/// Each tile packs its own copy of its factors. One that has a temporary should stay in the cache.
constexpr int64_t kTileSide = 512;
constexpr int64_t kPlainTileSide = 1024;
constexpr double kLeastSharedProducts = 1 << 16;
/// The sum of up to 1024 products of bytes is exact in a float.
constexpr int64_t kPanelDepth = 384;

bool present(const Matrices& matrices) { return matrices.first.data != 0; }

/// But for its bias.
bool isPlain(const Gemm& product) {
  const Type type = product.d.type();
  return isBlasType(type) && product.a.type() == type && product.b.type() == type &&
         product.c.type() == type && product.c.op == product.d.op && !present(product.rowAlphas) &&
         !present(product.rowBetas) && product.epilogue.activation == Epilogue::Activation::None;
}

Type tileTypeOf(Type input) { return input == Type::I8 ? Type::F64 : arithmeticOf(input); }

/// Near-equal tiles, in a number that the threads share evenly if it is small.
struct Tiling {
  Tiling(int64_t rows, int64_t columns, int64_t threads, int64_t side)
      : down(piecesOf(rows, side)), across(piecesOf(columns, side)) {
    constexpr int64_t kLeastSide = 64;
    while (down * across < 4 * threads && down * across % threads != 0 &&
           std::max(rows / down, columns / across) >= kLeastSide) {
      ++(rows / down >= columns / across ? down : across);
    }
    height = piecesOf(piecesOf(rows, down), 32) * 32;
    width = piecesOf(columns, across);
    down = piecesOf(rows, height);
    across = piecesOf(columns, width);
  }

  int64_t down;
  int64_t across;
  int64_t height;
  int64_t width;
};

/// Into `room`, unless it has that type already.
View widened(const View& panel, const HostVector& room) {
  if (panel.stored.type == room.type) {
    return panel;
  }
  const HostMatrix copy{room.type, room.data, panel.stored.rows, panel.stored.columns,
                        panel.stored.rows};
  convert(panel.stored, copy);
  return {copy, panel.op};
}

/// The tile lies at `top` and `left`.
HostMatrix multiplyTile(Host& host, const View& a, const View& b, const HostScaling* scaling,
                        int64_t top, int64_t left) {
  const Type type = arithmeticOf(a.stored.type);
  const HostMatrix tile = host.temporary(tileTypeOf(a.stored.type), a.rows(), b.columns());
  const bool exact = tile.type != type;
  const HostMatrix partial = exact ? host.temporary(type, tile.rows, tile.columns) : tile;
  if (exact || a.columns() == 0) {
    fill(tile, 0);
  }
  const int64_t panels = piecesOf(a.columns(), a.stored.type == type ? INT32_MAX : kPanelDepth);
  const HostVector roomForA = host.temporary(type, tile.rows * kPanelDepth);
  const HostVector roomForB = host.temporary(type, tile.columns * kPanelDepth);
  for (int64_t panel = 0; panel < panels; ++panel) {
    const int64_t first = a.columns() * panel / panels;
    const int64_t depth = a.columns() * (panel + 1) / panels - first;
    const View ofA = widened(a.block(0, first, tile.rows, depth), roomForA);
    const View ofB = widened(b.block(first, 0, depth, tile.columns), roomForB);
    if (scaling != nullptr) {
      scaling->a.apply(ofA.transpose(), top, first);
      scaling->b.apply(ofB, left, first);
    }
    multiply(host, Number::of(type, 1), ofA, ofB, Number::of(type, exact || panel == 0 ? 0 : 1),
             {partial});
    for (int64_t index = 0; exact && index < tile.size(); ++index) {
      tile.at<double>(index, 0) += partial.at<float>(index, 0);
    }
  }
  return tile;
}

/// Calls `visit(host, rows of a, columns of b, top, left)` for each tile.
void forEachTile(Host& host, const View& a, const View& b, int64_t side, const auto& visit) {
  const Tiling tiling(a.rows(), b.columns(), host.threads(), side);
  host.forEach(tiling.down * tiling.across, [&](Host& task, int64_t index) {
    const int64_t top = index % tiling.down * tiling.height;
    const int64_t left = index / tiling.down * tiling.width;
    visit(task, a.block(top, 0, std::min(tiling.height, a.rows() - top), a.columns()),
          b.block(0, left, b.rows(), std::min(tiling.width, b.columns() - left)), top, left);
  });
}

void multiplyInTiles(Host& host, const View& a, const View& b, const HostEpilogue& epilogue) {
  forEachTile(host, a, b, kTileSide,
              [&](Host& task, const View& rows, const View& columns, int64_t top, int64_t left) {
                finishTile(task, epilogue,
                           multiplyTile(task, rows, columns, epilogue.scaling, top, left), top,
                           left);
              });
}

/// BLAS would otherwise clear the tile first, and the bias would take one more pass.
void multiplyOntoBias(Host& host, const Number& alpha, const View& a, const View& b,
                      const HostVector& bias, const View& d) {
  forEachTile(host, a, b, kPlainTileSide,
              [&](Host& task, const View& rows, const View& columns, int64_t top, int64_t left) {
                const View tile = d.block(top, left, rows.rows(), columns.columns());
                const int64_t bytes = sizeOf(bias.type);
                if (suitsFloatGemm(rows) && columns.columns() > 1) {
                  const HostMatrix repeated{bias.type, bias.data + top * bytes, tile.rows(),
                                            tile.columns(), 0};
                  multiplyFloats(task, alpha.as<float>(), rows, columns, 1, repeated, tile.stored);
                  return;
                }
                for (int64_t index = 0; index < tile.columns(); ++index) {
                  std::memcpy(tile.column(index).data, bias.data + top * bytes,
                              tile.rows() * bytes);
                }
                multiply(task, alpha, rows, columns, Number::of(alpha.type(), 1), tile);
              });
}

/// One member of a batch.
class Product {
 public:
  Product(Host& host, const Gemm& gemm, int64_t index) : host_(host), gemm_(gemm), index_(index) {}

  void run(const Number& alpha, const Number& beta, HostScaling* scaling) {
    const View a = alpha.isZero() ? nothing(gemm_.a.type(), gemm_.a.rows(), 0) : read(gemm_.a);
    const View b = alpha.isZero() ? nothing(gemm_.b.type(), 0, gemm_.b.columns()) : read(gemm_.b);
    const Matrix storedD = host_.member(gemm_.d.matrices, index_);
    const View d{host_.write(storedD), gemm_.d.op};
    View c;
    if (!beta.isZero()) {
      const Matrix storedC = host_.member(gemm_.c.matrices, index_);
      const bool inPlace = storedC.data == storedD.data && storedC.leading == storedD.leading &&
                           storedC.type == storedD.type && gemm_.c.op == d.op;
      c = inPlace ? d : read(gemm_.c);
    }
    const bool hasBias = present(gemm_.epilogue.bias);
    if (isPlain(gemm_) && hasBias && beta.isZero() && !swapsAxes(d.op) && a.columns() > 0) {
      multiplyOntoBias(host_, alpha, a, b, column(gemm_.epilogue.bias, d.stored.type), d);
    } else if (isPlain(gemm_) && !hasBias) {
      if (c.stored.data != nullptr && c.stored.data != d.stored.data) {
        convert(c.stored, d.stored);
      }
      multiply(host_, alpha, a, b, beta, d);
    } else {
      const Type type = alpha.type();
      multiplyInTiles(host_, a, b,
                      {alpha, beta, column(gemm_.rowAlphas, type), column(gemm_.rowBetas, type),
                       column(gemm_.epilogue.bias, type), gemm_.epilogue.activation, auxiliary(), c,
                       d, scaling});
    }
    if (present(gemm_.epilogue.biasGradient)) {
      const Epilogue::Summed summed = gemm_.epilogue.summed;
      if (summed == Epilogue::Summed::D) {
        sumRows(d);
      } else {
        sumRows(summed == Epilogue::Summed::A ? read(gemm_.a) : read(gemm_.b).transpose());
      }
    }
  }

 private:
  static View nothing(Type type, int64_t rows, int64_t columns) {
    return {{type, nullptr, rows, columns, rows}};
  }

  View read(const Operand& operand) const {
    return {host_.read(host_.member(operand.matrices, index_)), operand.op};
  }

  HostVector column(const Matrices& columns, Type type) const {
    return present(columns) ? inType(host_, read({columns}).column(0), type) : HostVector{};
  }

  HostMatrix auxiliary() const {
    const Epilogue& epilogue = gemm_.epilogue;
    if (!present(epilogue.auxiliary)) {
      return {};
    }
    const Matrix matrix = host_.member(epilogue.auxiliary, index_);
    return epilogue.activation >= Epilogue::Activation::ReluGradient ? host_.read(matrix)
                                                                     : host_.write(matrix);
  }

  /// As a product with a column of ones.
  void sumRows(const View& view) const {
    const HostMatrix ones = host_.temporary(view.stored.type, view.columns(), 1);
    fill(ones, 1);
    const View sums{host_.write(host_.member(gemm_.epilogue.biasGradient, index_))};
    multiplyInTiles(host_, view, {ones},
                    {.alpha = Number::of(tileTypeOf(ones.type), 1), .d = sums});
  }

  Host& host_;
  const Gemm& gemm_;
  int64_t index_;
};

}  // namespace

void multiply(Host& host, const Number& alpha, const View& a, const View& b, const Number& beta,
              const View& c) {
  // BLAS's own threads wait for each other, so all stall if the program takes a core from one.
  if (host.threads() > 1 && 1.0 * c.rows() * c.columns() * a.columns() >= kLeastSharedProducts) {
    forEachTile(host, a, b, kPlainTileSide,
                [&](Host& task, const View& rows, const View& columns, int64_t top, int64_t left) {
                  Host alone = task.alone();
                  multiply(alone, alpha, rows, columns, beta,
                           c.block(top, left, rows.rows(), columns.columns()));
                });
    return;
  }
  // GEMM would first pack the matrix, which takes several times as long as reading it once.
  const auto isVector = [](const View& it) {
    return it.columns() == 1 && it.rows() > 0 && !conjugates(it.op);
  };
  if (isVector(b)) {
    callBlas(
        host, kThinGemm, c.stored.type,
        {a.op, a.stored.rows, a.stored.columns, alpha, a.stored, b.column(0), beta, c.column(0)});
    return;
  }
  if (swapsAxes(c.op) || isVector(a.transpose())) {
    // NOLINTNEXTLINE(readability-suspicious-call-argument)
    multiply(host, alpha, b.transpose(), a.transpose(), beta, c.transpose());
    return;
  }
  if (suitsFloatGemm(a) && !alpha.isZero()) {
    multiplyFloats(host, alpha.as<float>(), a, b, beta.as<float>(), c.stored, c.stored);
    return;
  }
  callBlas(
      host, kGemm, c.stored.type,
      {a.op, b.op, c.rows(), c.columns(), a.columns(), alpha, a.stored, b.stored, beta, c.stored});
}

void Gemm::computeOnHost(Host& all) const {
  const Type type = tileTypeOf(a.type());
  const auto multiplyAll = [&](const Number& ofProduct, const Number& ofC, HostScaling* scales) {
    all.forEachMember(count, [&](Host& host, int64_t index) {
      Product(host, *this, index).run(ofProduct, ofC, scales);
    });
  };
  const Number productFactor = all.read(alpha).to(type);
  const Number addendFactor = all.read(beta).to(type);
  if (!scaling) {
    multiplyAll(productFactor, addendFactor, nullptr);
    return;
  }
  HostScaling scales{{all, scaling->a, a.rows(), a.columns()},
                     {all, scaling->b, b.columns(), b.rows()},
                     {all, scaling->d, d.rows(), d.columns()},
                     {all, scaling->auxiliary, d.rows(), d.columns()}};
  const double ofProduct = 1.0 * productFactor.as<float>() * scales.a.common() * scales.b.common();
  const float ofC =
      addendFactor.isZero() ? 0 : addendFactor.as<float>() * readScale(all, scaling->c);
  multiplyAll(Number::of(type, ofProduct), Number::of(type, ofC), &scales);
  scales.d.storeMaximum(all);
  scales.auxiliary.storeMaximum(all);
}

}  // namespace anywarp::math
