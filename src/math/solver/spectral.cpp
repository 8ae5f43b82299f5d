#include "math/solver/spectral.h"

#include "math/solver/gather.h"
#include "math/solver/lanewise/limits.h"

namespace anywarp::math {
namespace {

Verdict isBatchOfSmall(const Matrix& shape, const Vector& info) {
  if (info.size <= 1) {
    return Verdict::no("it is not a batch");
  }
  if (info.data == 0) {
    return Verdict::no("it has no place for `info`");
  }
  if (shape.size() == 0) {
    return Verdict::no("its matrices are empty");
  }
  if (std::max(shape.rows, shape.columns) > lanewise::kLongestSideOnHost) {
    return Verdict::no("its matrices are too large for one lane each");
  }
  return Verdict::yes();
}

bool isGapless(const Matrices& batch) {
  return batch.first.size() == 0 || batch.stride == batch.first.leading * batch.first.columns;
}

}  // namespace

Verdict HermitianProblem::suitsLanes() const { return isBatchOfSmall(a, info); }

Verdict SingularProblem::suitsLanes() const {
  if (values.first.rows != a.first.shorterSide()) {
    return Verdict::no("it wants only some of the values");
  }
  if (residuals.onHost) {
    return Verdict::no("it wants residuals");
  }
  if (!std::ranges::all_of(std::array{a, values, u, v.matrices}, isGapless)) {
    return Verdict::no("there are gaps between its matrices");
  }
  return isBatchOfSmall(a.first, info);
}

void eigh(const Stream& stream, const HermitianProblem& problem) {
  dispatchOrGather(stream, problem);
}

void eigh(const Stream& stream, const HermitianProblem& problem, const Pencil& pencil,
          const Selection& selection) {
  dispatch(stream, PencilProblem{problem, pencil, selection});
}

void svd(const Stream& stream, const SingularProblem& problem) {
  dispatchOrGather(stream, problem);
}

}  // namespace anywarp::math
