#include "math/solver/call_operands.h"

namespace anywarp::math {
namespace {

using Use = CallOperand::Use;
using Options = std::array<int64_t, 3>;

Options optionsFrom(auto... values) { return {static_cast<int64_t>(values)...}; }

// Each visits all operands but `info`, and returns whatever else tells calls apart.

Options describe(HermitianProblem& call, const auto& visit) {
  visit(call.a, Use::Written);
  visit(call.values, Use::Written);
  return optionsFrom(call.triangle, call.vectors, call.failureCode);
}

Options describe(SingularProblem& call, const auto& visit) {
  visit(call.a, call.keepsA ? Use::Read : Use::Written);
  visit(call.values, Use::Written);
  visit(call.u, Use::Written);
  visit(call.v.matrices, Use::Written);
  return optionsFrom(call.v.op, call.keepsA, call.failureCode);
}

Options describe(LuFactorization& call, const auto& visit) {
  visit(call.a, Use::Written);
  visit(call.pivots, Use::Written);
  return {};
}

Options describe(LuSolution& call, const auto& visit) {
  visit(call.a, Use::Read);
  visit(call.pivots, Use::Read);
  visit(call.b, Use::Written);
  return optionsFrom(call.op);
}

Options describe(CholeskyFactorization& call, const auto& visit) {
  visit(call.a, Use::Written);
  return optionsFrom(call.triangle);
}

Options describe(CholeskySolution& call, const auto& visit) {
  visit(call.a, Use::Read);
  visit(call.b, Use::Written);
  return optionsFrom(call.triangle);
}

Options describe(QrFactorization& call, const auto& visit) {
  visit(call.a, Use::Written);
  visit(call.tau, Use::Written);
  return {};
}

Options describe(FormedProduct& call, const auto& visit) {
  visit(call.reflectors.vectors, Use::Written);
  visit(call.reflectors.tau, Use::Read);
  return optionsFrom(call.reflectors.from, call.reflectors.triangle, call.reduced);
}

// LAPACK writes into the reflectors while it applies them, so two calls may not share those.
Options describe(AppliedProduct& call, const auto& visit) {
  visit(call.reflectors.vectors, Use::Written);
  visit(call.reflectors.tau, Use::Read);
  visit(call.c, Use::Written);
  return optionsFrom(call.reflectors.from, call.side, call.op);
}

Options visitOperands(SolverCall& call, const auto& visit) {
  return std::visit(
      [&](auto& operation) {
        const Options options = describe(operation, visit);
        visit(operation.info, Use::Info);
        return options;
      },
      call);
}

Matrix placeOf(const Matrix& matrix) {
  return matrix.data != 0 && matrix.size() > 0 ? matrix : Matrix{};
}
Matrix placeOf(const Matrices& matrices) { return placeOf(matrices.first); }
Matrix placeOf(const Vector& vector) {
  return placeOf(Matrix{vector.type, vector.data, vector.size, 1, vector.size});
}

void moveTo(Matrix& matrix, const Matrix& place, int64_t /*count*/) {
  matrix = place.size() > 0 ? place : matrix;
}
void moveTo(Matrices& matrices, const Matrix& place, int64_t count) {
  moveTo(matrices.first, place, count);
  matrices.stride = place.leading * place.columns;
}
void moveTo(Vector& vector, const Matrix& place, int64_t count) {
  vector.data = place.data;
  vector.size *= count;
}

bool isOneMatrix(const auto& operation) {
  if constexpr (requires { operation.returnsToHost(); }) {
    return operation.info.size == 1 && !operation.returnsToHost();
  } else if constexpr (requires { operation.count; }) {
    return operation.count == 1 && !operation.a.listed;
  } else {
    return operation.info.size == 1;
  }
}

}  // namespace

std::optional<CallOperands> CallOperands::of(SolverCall call) {
  if (!std::visit([](const auto& operation) { return isOneMatrix(operation); }, call)) {
    return std::nullopt;
  }
  CallOperands operands{.routine = call.index()};
  operands.options = visitOperands(
      call, [&](const auto& operand, Use use) { operands.all.push_back({placeOf(operand), use}); });
  return operands;
}

bool CallOperands::hasFormOf(const CallOperands& other) const {
  const auto formOf = [](const CallOperand& operand) {
    const Matrix& place = operand.place;
    return std::tuple(place.type, place.rows, place.columns, place.leading);
  };
  return routine == other.routine && options == other.options &&
         std::ranges::equal(all, other.all, {}, formOf, formOf);
}

SolverCall withOperands(SolverCall call, const std::vector<Matrix>& places, int64_t count) {
  auto place = places.begin();
  visitOperands(call, [&](auto& operand, Use /*use*/) { moveTo(operand, *place++, count); });
  std::visit(
      [&](auto& operation) {
        if constexpr (requires { operation.count; }) {
          operation.count = count;
        }
      },
      call);
  return call;
}

SolverCall withoutInfo(SolverCall call) {
  std::visit([](auto& operation) { operation.info.data = 0; }, call);
  return call;
}

}  // namespace anywarp::math
