#include "math/solver/host/divide.h"

#include <cmath>
#include <numeric>

#include "math/host/convert.h"
#include "math/solver/host/segments.h"
#include "math/solver/host/strips.h"

namespace anywarp::math {
namespace {

template <typename Scalar>
class HostDivision {
 public:
  HostDivision(Host& host, const HostDiagonals& given, bool wantsU)
      : host_(host),
        order_(static_cast<int>(given.diagonal.size)),
        diagonal_(&given.diagonal.at<Scalar>(0)),
        beside_(&given.beside.at<Scalar>(0)),
        slots_(order_),
        blockOf_(order_),
        matrix_{diagonal_, beside_, given.singular, slots_.data()} {
    const auto squares = [&](int columns) {
      return spreadTemporary(host, given.diagonal.type, order_, columns);
    };
    matrix_.v = {{squares(order_), squares(order_)}};
    if (wantsU) {
      matrix_.u = {{squares(order_), squares(order_)}};
    }
  }

  bool run(const HostMatrix& u, const HostMatrix& v) {
    splitIntoBlocks();
    host_.forEach(piecesOf(std::ssize(leaves_), kLanes), [&](Host& /*task*/, int64_t group) {
      const std::span rest = std::span(leaves_).subspan(group * kLanes);
      matrix_.solveLeaves(rest.first(std::min<size_t>(kLanes, rest.size())));
    });
    if (std::ranges::any_of(slots_, [](const auto& slot) { return std::isnan(slot.value); })) {
      return false;
    }
    for (size_t depth = merges_.size(); depth-- > 0;) {
      const std::vector<Segment>& level = merges_[depth];
      host_.forEachMember(std::ssize(level),
                          [&](Host& task, int64_t index) { matrix_.merge(task, level[index]); });
    }
    const std::vector<int> rows = sortValues();
    storeVectors(matrix_.u, rows, u);
    storeVectors(matrix_.v, rows, v);
    return true;
  }

 private:
  static constexpr int kLanes = SegmentedMatrix<Scalar>::kLanes;

  struct Block {
    int first;
    int size;
    int exponent;  // of the power of two that it was divided by
  };

  /// Each block has its own scale, so a small one is as accurate as if it stood alone.
  void splitIntoBlocks() {
    for (int first = 0, last = 0; last < order_; ++last) {
      if (last + 1 == order_ || isNegligible(last)) {
        beside_[last] = 0;
        addBlock(first, last + 1 - first);
        first = last + 1;
      }
    }
  }

  bool isNegligible(int index) const {
    constexpr Scalar kRounding = std::numeric_limits<Scalar>::epsilon() / 2;
    return std::abs(beside_[index]) <= kRounding * std::sqrt(std::abs(diagonal_[index])) *
                                           std::sqrt(std::abs(diagonal_[index + 1]));
  }

  void addBlock(int first, int size) {
    Scalar largest = std::numeric_limits<Scalar>::min();
    for (int row = first; row < first + size; ++row) {
      largest = std::max({largest, std::abs(diagonal_[row]), std::abs(beside_[row])});
    }
    const int exponent = std::ilogb(largest);
    const Scalar factor = std::ldexp(Scalar{1}, -exponent);
    for (int row = first; row < first + size; ++row) {
      diagonal_[row] *= factor;
      beside_[row] *= factor;
      blockOf_[row] = {first, size, exponent};
    }
    divide({.first = first, .size = size, .depth = 0, .isLast = true});
  }

  void divide(const Segment& segment) {
    if (segment.size <= Segment::kLargestLeaf) {
      leaves_.push_back(segment);
      return;
    }
    merges_.resize(std::max<size_t>(merges_.size(), segment.depth + 1));
    merges_[segment.depth].push_back(segment);
    const int half = segment.half();
    divide({segment.first, half, segment.depth + 1, false});
    divide({segment.first + half, segment.size - half, segment.depth + 1, segment.isLast});
  }

  /// Returns the row that each came from.
  std::vector<int> sortValues() {
    const Scalar sign = matrix_.singular ? -1 : 1;
    for (int row = 0; row < order_; ++row) {
      slots_[row].value = std::ldexp(slots_[row].value, blockOf_[row].exponent);
    }
    std::vector<int> rows(order_);
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, [&](int row) { return sign * slots_[row].value; });
    std::ranges::transform(rows, diagonal_, [&](int row) { return slots_[row].value; });
    return rows;
  }

  void storeVectors(const SquaresOfSegments& vectors, const std::vector<int>& rows,
                    const HostMatrix& to) const {
    forEachStrip(host_, 0, to.columns, [&](Host& /*task*/, int64_t first, int64_t width) {
      for (int64_t column = first; column < first + width; ++column) {
        const Block& block = blockOf_[rows[column]];
        std::memset(to.address(0, column), 0, to.rows * sizeOf(to.type));
        convert(vectors.matrices[0].column(rows[column]).slice(block.first, block.size),
                to.column(column).slice(block.first, block.size));
      }
    });
  }

  Host& host_;
  int order_;
  Scalar* diagonal_;
  Scalar* beside_;
  std::vector<lanewise::MergeSlot<Scalar>> slots_;
  std::vector<Block> blockOf_;
  std::vector<Segment> leaves_;
  std::vector<std::vector<Segment>> merges_;  // by depth
  SegmentedMatrix<Scalar> matrix_;
};

}  // namespace

bool HostDiagonals::decompose(Host& host, const HostMatrix& u, const HostMatrix& v) const {
  Host own = host.withOwnTemporaries();
  return diagonal.type == Type::F32 ? HostDivision<float>(own, *this, u.columns > 0).run(u, v)
                                    : HostDivision<double>(own, *this, u.columns > 0).run(u, v);
}

}  // namespace anywarp::math
