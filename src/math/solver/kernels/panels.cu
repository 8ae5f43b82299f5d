// The narrow parts of LU, QR and Cholesky's factorization, which products cannot do.
#include "math/kernels/elements.cuh"
#include "math/solver/kernels/parameters.h"
#include "math/solver/lanewise/scaling.h"

namespace anywarp::math {
namespace {

/// A block's rows of a panel. Each column has kWays threads, which take its rows in turn.
template <typename T>
class PanelRows {
 public:
  using R = RealOf<T>;
  using Note = PanelNote<T, R>;
  static constexpr int kWays = kBlockThreads / kLeafOrder;

  ANYWARP_LANES PanelRows(const PanelParameters& given, int64_t member)
      : given(given),
        member(member),
        a(given.a, member),
        downwards(given.a.rowStep == 1),
        way(downwards ? threadIdx.x % kWays : threadIdx.x / kLeafOrder),
        column(downwards ? threadIdx.x / kWays : threadIdx.x % kLeafOrder),
        first(blockIdx.x * given.rowsOfBlock),
        end(first + min(given.rowsOfBlock, given.rows - first)) {}

  /// The thread's rows from `least` on.
  template <typename Visit>
  ANYWARP_LANES void forOwnRows(int least, const Visit& visit) const {
    for (int row = max(first, least) + way; row < end; row += kWays) {
      visit(row);
    }
  }

  /// For the first thread of each column.
  template <typename Value, typename Merge>
  ANYWARP_LANES Value merged(Value value, const Merge& merge) const {
    return mergeWays(value, way, kWays, downwards ? 1 : kLeafOrder, merge);
  }

  ANYWARP_LANES Note& note(int step, int block) const {
    return reinterpret_cast<Note*>(given.notes)[(member * 2 + step % 2) * gridDim.x + block];
  }
  ANYWARP_LANES bool leadsColumn() const { return way == 0 && column < given.columns; }
  ANYWARP_LANES bool leadsPanel() const { return blockIdx.x == 0 && threadIdx.x == 0; }
  ANYWARP_LANES int diagonalSize() const { return min(given.rows, given.columns); }

  const PanelParameters& given;
  const int64_t member;
  const Typed<T> a;
  const bool downwards;
  const int way;
  const int column;
  const int first;
  const int end;
};

template <typename Steps>
ANYWARP_LANES void runSteps(const PanelParameters& given) {
  for (int64_t member = blockIdx.y; member < given.count; member += gridDim.y) {
    const Steps steps{{given, member}};
#pragma unroll 1
    for (int step = given.firstStep; step < given.endStep; ++step) {
      steps.run(step);
      __syncthreads();
    }
  }
}

/// The first failure stands.
ANYWARP_LANES void reportFailure(const Elements& info, int64_t member, int code) {
  if (info.data != 0 && load<int>(memberOf(info, member), 0) == 0) {
    store(memberOf(info, member), 0, 0, code);
  }
}

/// A step eliminates a column, and then looks for the next pivot.
template <typename T>
struct LuSteps {
  using R = RealOf<T>;

  ANYWARP_LANES void run(int step) const {
    if (step > 0) {
      eliminate(step - 1);
    }
    if (step < rows.diagonalSize()) {
      findPivot(step);
    }
  }

  ANYWARP_LANES void findPivot(int index) const {
    struct Candidate {
      R size;
      int row;
    };
    Candidate best{-1, max(rows.first, index)};
    if (rows.column == index && rows.given.results.data != 0) {
      rows.forOwnRows(index, [&](int row) {
        const auto [real, imaginary] = partsOf(rows.a(row, index));
        const R size = fabs(real) + fabs(imaginary);
        best = size > best.size ? Candidate{size, row} : best;
      });
    }
    best = rows.merged(best, [](Candidate one, Candidate other) {
      return other.size > one.size || (other.size == one.size && other.row < one.row) ? other : one;
    });
    auto& note = rows.note(index, blockIdx.x);
    if (rows.column == index && rows.way == 0) {
      note.largest = best.size;
      note.place = best.row;
    }
    __syncthreads();
    if (rows.leadsColumn()) {
      note.row[rows.column] = rows.a(note.place, rows.column);
      if (blockIdx.x == 0) {
        note.head[rows.column] = rows.a(index, rows.column);
      }
    }
  }

  ANYWARP_LANES void eliminate(int index) const {
    int winner = 0;
    for (int block = 1; block < gridDim.x; ++block) {
      winner = rows.note(index, block).largest > rows.note(index, winner).largest ? block : winner;
    }
    const auto& chosen = rows.note(index, winner);
    const T pivot = chosen.row[index];
    const PanelParameters& given = rows.given;
    if (rows.leadsPanel() && given.results.data != 0) {
      store<int64_t>(memberOf(given.results, rows.member), index, 0,
                     given.origin + chosen.place + 1);
    }
    if (rows.leadsPanel() && isZero(pivot)) {
      reportFailure(given.info, rows.member, given.origin + index + 1);
    }
    if (rows.leadsColumn() && blockIdx.x == winner) {
      rows.a(chosen.place, rows.column) = rows.note(index, 0).head[rows.column];
    }
    if (rows.leadsColumn() && blockIdx.x == 0) {
      rows.a(index, rows.column) = chosen.row[rows.column];
    }
    __syncthreads();
    for (int row = max(rows.first, index + 1) + threadIdx.x; !isZero(pivot) && row < rows.end;
         row += kBlockThreads) {
      rows.a(row, index) = quotient(rows.a(row, index), pivot);
    }
    __syncthreads();
    if (rows.column > index && rows.column < given.columns) {
      const T above = chosen.row[rows.column];
      rows.forOwnRows(index + 1, [&](int row) {
        rows.a(row, rows.column) = rows.a(row, rows.column) - rows.a(row, index) * above;
      });
    }
    __syncthreads();
  }

  PanelRows<T> rows;
};

/// An even step applies a reflector, and measures the next column. An odd one multiplies that by
/// itself and by the later ones, scaled so that no square overflows or is lost.
template <typename T>
struct QrSteps {
  using R = RealOf<T>;

  ANYWARP_LANES void run(int step) const {
    const int index = step / 2;
    if (step % 2 != 0) {
      multiply(index);
      return;
    }
    if (index > 0) {
      reflect(index - 1);
    }
    if (index < rows.diagonalSize()) {
      measure(index);
    }
  }

  ANYWARP_LANES void measure(int index) const {
    R largest = 0;
    if (rows.column == index) {
      rows.forOwnRows(index, [&](int row) {
        const auto [real, imaginary] = partsOf(rows.a(row, index));
        largest = fmax(largest, fmax(fabs(real), fabs(imaginary)));
      });
    }
    largest = rows.merged(largest, [](R one, R other) { return fmax(one, other); });
    if (rows.column == index && rows.way == 0) {
      rows.note(index, blockIdx.x).largest = largest;
    }
  }

  ANYWARP_LANES R scaleOf(int index) const {
    constexpr R kLeast = lanewise::Levels<R>::kLeastNormal;
    R largest = kLeast;
    for (int block = 0; block < gridDim.x; ++block) {
      largest = fmax(largest, rows.note(index, block).largest);
    }
    return lanewise::powerOfTwoBelow(fmin(largest, 1 / kLeast));
  }

  ANYWARP_LANES void multiply(int index) const {
    const R inverse = 1 / scaleOf(index);
    const R own = rows.column == index ? inverse : 1;
    T sum{};
    if (rows.column >= index && rows.column < rows.given.columns) {
      rows.forOwnRows(index + 1, [&](int row) {
        sum = sum + conjugate(rows.a(row, index) * inverse) * (rows.a(row, rows.column) * own);
      });
    }
    sum = rows.merged(sum, [](T one, T other) { return one + other; });
    if (rows.leadsColumn()) {
      auto& note = rows.note(index, blockIdx.x);
      note.row[rows.column] = sum;
      if (blockIdx.x == 0) {
        note.head[rows.column] = rows.a(index, rows.column);
      }
    }
  }

  ANYWARP_LANES T totalOf(int index, int column) const {
    T sum{};
    for (int block = 0; block < gridDim.x; ++block) {
      sum = sum + rows.note(index, block).row[column];
    }
    return sum;
  }

  ANYWARP_LANES void reflect(int index) const {
    const R scale = scaleOf(index);
    const R inverse = 1 / scale;
    const T* const heads = rows.note(index, 0).head;
    const T head = heads[index] * inverse;
    const auto [real, imaginary] = partsOf(head);
    const R rest = partsOf(totalOf(index, index)).real + imaginary * imaginary;
    const R length = sqrt(rest + real * real);
    const R opposite = real < 0 ? length : -length;
    const R beta = rest == 0 ? real : opposite;
    const T gap = head - T{beta};
    const T tau = rest == 0 ? T{} : gap * (-1 / beta);
    const T shrinking = rest == 0 ? T{} : quotient(T{1}, gap);
    for (int row = max(rows.first, index + 1) + threadIdx.x; row < rows.end; row += kBlockThreads) {
      rows.a(row, index) = rows.a(row, index) * inverse * shrinking;
    }
    if (rows.leadsPanel()) {
      rows.a(index, index) = T{beta * scale};
      store(memberOf(rows.given.results, rows.member), index, 0, tau);
    }
    __syncthreads();
    if (rest != 0 && rows.column > index && rows.column < rows.given.columns) {
      const T along = conjugate(tau) *
                      (heads[rows.column] + conjugate(shrinking) * totalOf(index, rows.column));
      rows.forOwnRows(index, [&](int row) {
        const T share = row == index ? along : rows.a(row, index) * along;
        rows.a(row, rows.column) = rows.a(row, rows.column) - share;
      });
    }
    __syncthreads();
  }

  PanelRows<T> rows;
};

template <typename T>
ANYWARP_LANES void luPanel(const PanelParameters& given) {
  runSteps<LuSteps<T>>(given);
}

template <typename T>
ANYWARP_LANES void qrPanel(const PanelParameters& given) {
  runSteps<QrSteps<T>>(given);
}

/// Of a small lower triangle. Each thread has a row.
template <typename T>
ANYWARP_LANES void cholesky(const PanelParameters& given) {
  __shared__ Uninitialized<T, kLeafOrder * kLeafOrder> factor;
  __shared__ RealOf<T> square;
  const int own = threadIdx.x;
  for (int64_t member = blockIdx.y; member < given.count; member += gridDim.y) {
    const Typed<T> a(given.a, member);
#pragma unroll 1
    for (int column = 0; column < given.rows; ++column) {
      const bool takesPart = own >= column && own < given.rows;
      T rest = takesPart ? a(own, column) : T{};
      __syncthreads();
      for (int earlier = 0; takesPart && earlier < column; ++earlier) {
        rest = rest - factor[own + earlier * kLeafOrder] *
                          conjugate(factor[column + earlier * kLeafOrder]);
      }
      if (own == column) {
        square = partsOf(rest).real;
      }
      __syncthreads();
      if (!(square > 0)) {
        if (own == 0) {
          reportFailure(given.info, member, given.origin + column + 1);
        }
        break;
      }
      const RealOf<T> root = sqrt(square);
      if (takesPart) {
        a(own, column) = factor[own + column * kLeafOrder] =
            own == column ? T{root} : quotient(rest, T{root});
      }
    }
  }
}

/// Each thread has a column. A wild pivot would lead out of the matrix.
template <typename T>
ANYWARP_LANES void exchangeRows(const ExchangeParameters& given) {
  for (int64_t member = blockIdx.y;
       member < given.shape.count && threadInGrid() < given.shape.columns; member += gridDim.y) {
    const Typed<T> a(given.a, member);
    const Elements pivots = memberOf(given.pivots, member);
#pragma unroll 1
    for (int64_t step = 0; step < given.end - given.first; ++step) {
      const int64_t row = given.backwards ? given.end - 1 - step : given.first + step;
      const int64_t partner = load<int64_t>(pivots, row - given.first) - 1;
      if (partner < 0 || partner >= given.shape.rows) {
        __trap();
      }
      const T kept = a(row, threadInGrid());
      a(row, threadInGrid()) = a(partner, threadInGrid());
      a(partner, threadInGrid()) = kept;
    }
  }
}

/// Each thread has a member, and `given.a` is its diagonal.
template <typename T>
ANYWARP_LANES void findZero(const PanelParameters& given) {
  for (int row = 0; threadInGrid() < given.count && row < given.rows; ++row) {
    if (isZero(Typed<T>(given.a, threadInGrid())(row, 0))) {
      reportFailure(given.info, threadInGrid(), row + 1);
      return;
    }
  }
}

/// The upper triangle T for which the reflectors' product is I - V T V', from V'V. Each thread has
/// a row, which needs no other.
template <typename T>
ANYWARP_LANES void blockFactor(const BlockFactorParameters& given) {
  const int64_t row = threadInGrid();
  for (int64_t member = blockIdx.y; member < given.count && row < given.order;
       member += gridDim.y) {
    const Typed<T> products(given.products, member);
    const Typed<T> t(given.t, member);
#pragma unroll 1
    for (int column = 0; column < given.order; ++column) {
      T sum = row == column ? T{1} : T{};
      for (int inner = row; inner < column; ++inner) {
        sum = sum - t(row, inner) * products(inner, column);
      }
      t(row, column) = sum * load<T>(memberOf(given.tau, member), column);
    }
  }
}

}  // namespace

ANYWARP_KERNELS(luPanel, PanelParameters, kBlockThreads)
ANYWARP_KERNELS(qrPanel, PanelParameters, kBlockThreads)
ANYWARP_KERNELS(cholesky, PanelParameters, kLeafOrder)
ANYWARP_KERNELS(exchangeRows, ExchangeParameters, kLeafOrder)
ANYWARP_KERNELS(findZero, PanelParameters, kLeafOrder)
ANYWARP_KERNELS(blockFactor, BlockFactorParameters, kLeafOrder)

}  // namespace anywarp::math
