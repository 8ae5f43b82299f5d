// Vectors are taken in pieces, which gives threads, 64-bit lengths and narrow types at once.
#include "math/blas/level1.h"

#include <cblas.h>

#include "math/dispatch.h"
#include "math/host/convert.h"
#include "math/host/fortran.h"
#include "math/host/openblas.h"

namespace anywarp::math {
namespace {

ANYWARP_ROUTINE(kScal, scal);
ANYWARP_ROUTINES(kScalByReal, sscal, dscal, csscal, zdscal);
ANYWARP_ROUTINE(kAxpy, axpy);
ANYWARP_ROUTINE(kRot, rot);
ANYWARP_ROUTINE(kRotg, rotg);
ANYWARP_ROUTINES(kRotm, srotm, drotm, srotm, drotm);
ANYWARP_ROUTINES(kRotmg, srotmg, drotmg, srotmg, drotmg);

constexpr int64_t kVectorPiece = 1 << 15;

/// In a precision of BLAS.
struct Piece {
  Host& host;
  HostVector x;
  HostVector y;
  int64_t first;

  Type type() const { return x.type; }
};

enum class Writes { Nothing, X, Y, Both };

/// An operation on one vector has an empty `y`.
void forEachPiece(Host& host, const Vector& x, const Vector& y, Writes writes,
                  const std::function<void(const Piece&)>& operation) {
  const bool writesX = writes == Writes::X || writes == Writes::Both;
  const bool writesY = writes == Writes::Y || writes == Writes::Both;
  const HostVector wholeX = writesX ? host.write(x) : host.read(x);
  const HostVector wholeY = writesY ? host.write(y) : host.read(y);
  host.forEach(piecesOf(x.size, kVectorPiece), [&](Host& task, int64_t index) {
    const int64_t first = index * kVectorPiece;
    const int64_t size = std::min(kVectorPiece, x.size - first);
    const HostVector storedX = wholeX.slice(first, size);
    const HostVector storedY = y.size == 0 ? wholeY : wholeY.slice(first, size);
    const Type type = arithmeticOf(x.type);
    const Piece piece{task, fitForBlas(task, inType(task, storedX, type)),
                      fitForBlas(task, inType(task, storedY, type)), first};
    operation(piece);
    if (writesX && piece.x.data != storedX.data) {
      convert(piece.x, storedX);
    }
    if (writesY && piece.y.data != storedY.data) {
      convert(piece.y, storedY);
    }
  });
}

Vector noVector(const Vector& like) { return {arithmeticOf(like.type)}; }

/// One value for each piece, in order.
template <typename Value>
std::vector<Value> reducePieces(Host& host, const Vector& x, const Vector& y,
                                const std::function<Value(const Piece&)>& reduce) {
  std::vector<Value> values(piecesOf(x.size, kVectorPiece));
  forEachPiece(host, x, y, Writes::Nothing, [&](const Piece& piece) {
    const OpenBlasSession session(piece.host);
    values[piece.first / kVectorPiece] = reduce(piece);
  });
  return values;
}

/// Calls the one of four functions of CBLAS that is for the vector's type.
template <auto kS, auto kD, auto kC, auto kZ>
double reduceWith(const HostVector& x) {
  switch (x.type) {
    case Type::F32:
      return kS(x.size, &x.at<float>(0), x.step);
    case Type::F64:
      return kD(x.size, &x.at<double>(0), x.step);
    case Type::C32:
      return kC(x.size, x.data, x.step);
    default:
      return kZ(x.size, x.data, x.step);
  }
}

std::complex<double> dotOfPiece(bool conjugate, const HostVector& x, const HostVector& y) {
  if (x.type == Type::F32) {
    return cblas_sdot(x.size, reinterpret_cast<float*>(x.lowest()), x.step,
                      reinterpret_cast<float*>(y.lowest()), y.step);
  }
  if (x.type == Type::F64) {
    return cblas_ddot(x.size, reinterpret_cast<double*>(x.lowest()), x.step,
                      reinterpret_cast<double*>(y.lowest()), y.step);
  }
  const auto single = conjugate ? cblas_cdotc_sub : cblas_cdotu_sub;
  const auto wide = conjugate ? cblas_zdotc_sub : cblas_zdotu_sub;
  std::complex<double> room;
  (x.type == Type::C32 ? single : wide)(x.size, x.lowest(), x.step, y.lowest(), y.step, &room);
  return Number(x.type, &room).value();
}

/// The part of a result that a routine reads and writes, in a precision of BLAS.
struct Converted {
  Converted(Host& host, const Result& result)
      : stored(host.write(result)), working(inType(host, stored, arithmeticOf(stored.type))) {}
  Converted(const Converted&) = delete;
  Converted& operator=(const Converted&) = delete;
  ~Converted() { convert(working, stored); }

  HostVector stored;
  HostVector working;
};

void copyPieces(Host& host, const Vector& from, const Vector& to) {
  const HostVector source = host.read(from);
  const HostVector destination = host.write(to);
  host.forEach(piecesOf(to.size, kVectorPiece), [&](Host& /*task*/, int64_t index) {
    const int64_t first = index * kVectorPiece;
    const int64_t size = std::min(kVectorPiece, to.size - first);
    convert(source.slice(first, size), destination.slice(first, size));
  });
}

void swapPieces(Host& host, const Vector& x, const Vector& y) {
  forEachPiece(host, x, y, Writes::Both, [](const Piece& piece) {
    const HostVector saved = piece.host.temporary(piece.type(), piece.x.size);
    convert(piece.x, saved);
    convert(piece.y, piece.x);
    convert(saved, piece.y);
  });
}

void scalePieces(Host& host, const Scalar& alpha, const Vector& x) {
  const Number factor = host.read(alpha);
  forEachPiece(host, x, noVector(x), Writes::X, [&](const Piece& piece) {
    callBlas(piece.host, isComplex(factor.type()) ? kScal : kScalByReal, piece.type(),
             {piece.x.size, factor.to(piece.type()), piece.x});
  });
}

void addPieces(Host& host, const Scalar& alpha, const Vector& x, const Vector& y) {
  const Number factor = host.read(alpha).to(arithmeticOf(x.type));
  forEachPiece(host, x, y, Writes::Y, [&](const Piece& piece) {
    callBlas(piece.host, kAxpy, piece.type(), {piece.x.size, factor, piece.x, piece.y});
  });
}

void rotatePieces(Host& host, const Vector& x, const Vector& y, const Scalar& cosine,
                  const Scalar& sine) {
  const Number c = host.read(cosine).to(arithmeticOf(x.type));
  const Number s = host.read(sine).to(arithmeticOf(x.type));
  forEachPiece(host, x, y, Writes::Both, [&](const Piece& piece) {
    callBlas(piece.host, kRot, piece.type(), {piece.x.size, piece.x, piece.y, c, s});
  });
}

void rotatePiecesModified(Host& host, const Vector& x, const Vector& y,
                          const std::array<Scalar, 5>& parameters) {
  const HostVector values = host.temporary(arithmeticOf(x.type), parameters.size());
  for (int64_t index = 0; index < values.size; ++index) {
    setElement(values, index, host.read(parameters[index]).value());
  }
  forEachPiece(host, x, y, Writes::Both, [&](const Piece& piece) {
    callBlas(piece.host, kRotm, piece.type(), {piece.x.size, piece.x, piece.y, values.data});
  });
}

std::complex<double> dotOf(Host& host, bool conjugate, const Vector& x, const Vector& y) {
  const auto ofPiece = [&](const Piece& it) { return dotOfPiece(conjugate, it.x, it.y); };
  std::complex<double> sum;
  for (const auto part : reducePieces<std::complex<double>>(host, x, y, ofPiece)) {
    sum += part;
  }
  return sum;
}

double normOf(Host& host, const Vector& x) {
  const auto ofPiece = [](const Piece& piece) {
    return reduceWith<cblas_snrm2, cblas_dnrm2, cblas_scnrm2, cblas_dznrm2>(piece.x);
  };
  double length = 0;
  for (const double part : reducePieces<double>(host, x, noVector(x), ofPiece)) {
    length = std::hypot(length, part);
  }
  return length;
}

double sumOfMagnitudes(Host& host, const Vector& x) {
  const auto ofPiece = [](const Piece& piece) {
    return reduceWith<cblas_sasum, cblas_dasum, cblas_scasum, cblas_dzasum>(piece.x);
  };
  double sum = 0;
  for (const double part : reducePieces<double>(host, x, noVector(x), ofPiece)) {
    sum += part;
  }
  return sum;
}

/// Counted from 1, and 0 for an empty vector.
int64_t positionOf(Host& host, Extreme extreme, const Vector& x) {
  struct Candidate {
    double rank = 0;  // the lowest wins
    int64_t position = 0;
  };
  const auto ofPiece = [&](const Piece& piece) {
    const bool largest = extreme == Extreme::Largest;
    const int64_t index =
        largest ? reduceWith<cblas_isamax, cblas_idamax, cblas_icamax, cblas_izamax>(piece.x)
                : reduceWith<cblas_isamin, cblas_idamin, cblas_icamin, cblas_izamin>(piece.x);
    const std::complex<double> value = elementOf(piece.x, index);
    const double magnitude = std::abs(value.real()) + std::abs(value.imag());
    return Candidate{largest ? -magnitude : magnitude, piece.first + index + 1};
  };
  const auto found = reducePieces<Candidate>(host, x, noVector(x), ofPiece);
  const auto best = std::ranges::min_element(found, {}, &Candidate::rank);
  return found.empty() ? 0 : best->position;
}

std::complex<double> valueOf(Host& host, const Reduction& reduction) {
  const Vector& x = reduction.x;
  switch (reduction.kind) {
    case ReductionKind::Dot:
      return dotOf(host, reduction.conjugate, x, reduction.y);
    case ReductionKind::Norm:
      return normOf(host, x);
    case ReductionKind::Magnitudes:
      return sumOfMagnitudes(host, x);
    case ReductionKind::Largest:
      return positionOf(host, Extreme::Largest, x);
    default:
      return positionOf(host, Extreme::Smallest, x);
  }
}

}  // namespace

void Combination::computeOnHost(Host& host) const {
  switch (kind) {
    case CombinationKind::Copy:
      return copyPieces(host, x, y);
    case CombinationKind::Swap:
      return swapPieces(host, x, y);
    case CombinationKind::Scale:
      return scalePieces(host, factors[0], x);
    case CombinationKind::Axpy:
      return addPieces(host, factors[0], x, y);
    case CombinationKind::Rotate:
      return rotatePieces(host, x, y, factors[0], factors[1]);
    case CombinationKind::RotateModified:
      return rotatePiecesModified(host, x, y, factors);
  }
}

void Reduction::computeOnHost(Host& host) const {
  const std::complex<double> value = valueOf(host, *this);
  setElement(host.write(result), 0, value);
}

void makeRotation(const Stream& stream, const std::array<Result, 4>& abcs) {
  dispatchToHost(stream.awaited(abcs[0].onHost), "rotg", 0, [=](Host& host) {
    const Converted a(host, abcs[0]);
    const Converted b(host, abcs[1]);
    const Converted c(host, abcs[2]);
    const Converted s(host, abcs[3]);
    callBlas(host, kRotg, a.working.type,
             {a.working.data, b.working.data, c.working.data, s.working.data});
  });
}

void makeModifiedRotation(const Stream& stream, const std::array<Result, 3>& d1d2x1,
                          const Scalar& y1, const Result& parameters) {
  dispatchToHost(stream.awaited(parameters.onHost), "rotmg", 0, [=](Host& host) {
    const Converted d1(host, d1d2x1[0]);
    const Converted d2(host, d1d2x1[1]);
    const Converted x1(host, d1d2x1[2]);
    const Converted values(host, parameters);
    const Type type = d1.working.type;
    callBlas(host, kRotmg, type,
             {d1.working.data, d2.working.data, x1.working.data, host.read(y1).to(type),
              values.working.data});
  });
}

}  // namespace anywarp::math
