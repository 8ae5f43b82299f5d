#include "compiler/gpu/soft/soft_float.h"

namespace anywarp::compiler::soft {
namespace {

/// The bit of a significand's leading one, whatever its format. At least ten bits lie below the
/// last place, and the lowest is sticky: it is set if anything has been shifted out.
constexpr unsigned kPoint = 62;
/// Below that of any product of two numbers.
constexpr int kExponentOfZero = -8192;

unsigned fractionBitsOf(unsigned width) {
  if (width == 16) {
    return 10;
  }
  return width == 32 ? 23 : 52;
}

struct Layout {
  explicit Layout(unsigned width) : width(width), fraction(fractionBitsOf(width)) {}

  int bias() const { return (1 << (width - fraction - 2)) - 1; }
  uint64_t sign() const { return uint64_t{1} << (width - 1); }
  uint64_t hiddenBit() const { return uint64_t{1} << fraction; }
  uint64_t infinity() const { return sign() - hiddenBit(); }
  uint64_t quietNan() const { return infinity() | hiddenBit() >> 1; }

  unsigned width;
  unsigned fraction;
};

/// significand * 2^(exponent - kPoint), in 64 and 32 bits.
struct Magnitude {
  Expr significand;
  Expr exponent;
};

struct Wide {
  Expr high;
  Expr low;
};

Expr signOf(Expr x) { return x.bits() & Layout(x.width()).sign(); }
Expr sizeOf(Expr x) { return x.bits() & ~Layout(x.width()).sign(); }
Expr oneIf(Expr condition) { return condition.resized(64); }
Expr zerosAbove(Expr bits) { return leadingZeros(bits).resized(32); }
Expr shiftLeft(Expr bits, Expr count) { return bits << count.resized(64); }

/// By any count that is not negative. The top bit must be clear.
Expr shiftSticky(Expr bits, Expr count) {
  const Expr by = minimum(count, 63, true).resized(64);
  const Expr kept = bits >> by;
  return kept | oneIf((kept << by) != bits);
}

/// A subnormal keeps its leading zeros.
Magnitude unpackAsItIs(Expr size) {
  const Layout layout(size.width());
  const Expr field = maximum((size >> layout.fraction).resized(32), 1, true);
  const Expr significand = size - ((field - 1).resized(layout.width) << layout.fraction);
  return {significand.resized(64) << (kPoint - layout.fraction), field - layout.bias()};
}

Magnitude normalize(const Magnitude& x) {
  const Expr shift = zerosAbove(x.significand) - (63 - kPoint);
  return {shiftLeft(x.significand, shift), x.exponent - shift};
}

Magnitude unpack(Expr size) { return normalize(unpackAsItIs(size)); }

/// For a leading one that is at kPoint or just below it.
Magnitude normalizeByOne(const Magnitude& x) {
  const Expr isShort = (x.significand >> kPoint) == 0;
  return {select(isShort, x.significand << 1, x.significand), x.exponent - isShort.resized(32)};
}

/// The bits of the nearest number to a normalized one, or to 0.
Expr pack(const Magnitude& x, const Layout& layout, bool mayUnderflow = true) {
  const unsigned spare = kPoint - layout.fraction;
  const Expr field = x.exponent + layout.bias();
  const Expr bits =
      mayUnderflow ? shiftSticky(x.significand, maximum(1 - field, 0, true)) : x.significand;
  const Expr rounded = (bits + llvm::maxUIntN(spare - 1) + ((bits >> spare) & 1)) >> spare;
  // The leading one adds 1 to the field, and so does a carry out of it.
  const Expr base = minimum(maximum(field, 1, true), 2 * layout.bias() + 1, true) - 1;
  const Expr size = (base.resized(layout.width) << layout.fraction) + rounded.resized(layout.width);
  return select(x.significand == 0, 0, minimum(size, layout.infinity(), false));
}

/// Of two significands that fit 63 bits.
Wide product(Expr a, Expr b) {
  const auto low = [](Expr x) { return x.resized(32).resized(64); };
  const Expr least = low(a) * low(b);
  const Expr middle = (a >> 32) * low(b) + low(a) * (b >> 32) + (least >> 32);
  return {(a >> 32) * (b >> 32) + (middle >> 32), (middle << 32) | low(least)};
}

Wide pick(Expr condition, const Wide& a, const Wide& b) {
  return {select(condition, a.high, b.high), select(condition, a.low, b.low)};
}

Wide negateIf(Expr condition, const Wide& x) {
  return pick(condition, {-x.high - oneIf(x.low != 0), -x.low}, x);
}

Wide shiftSticky(const Wide& x, Expr count) {
  const Expr isFar = count >= 64;
  const Wide near = pick(isFar, {x.high.like(0), x.high}, x);
  const Expr by = (minimum(count, 127, true) & 63).resized(64);
  const auto spilled = [&](Expr bits) { return bits << 1 << (63 - by); };
  const Expr lost = spilled(near.low) | select(isFar, x.low, 0);
  return {near.high >> by, spilled(near.high) | (near.low >> by) | oneIf(lost != 0)};
}

/// x * 2^(exponent - kPoint - 64), whose top bit is clear.
Magnitude normalize(const Wide& x, Expr exponent) {
  // A step of 63 bits keeps the top bit clear.
  const Expr isLow = x.high == 0;
  const Wide near = pick(isLow, {x.low >> 1, x.low << 63}, x);
  const Expr shift = zerosAbove(near.high) - (63 - kPoint);
  const Expr by = shift.resized(64);
  return {(near.high << by) | (near.low >> 1 >> (63 - by)) | oneIf((near.low << by) != 0),
          exponent - shift - select(isLow, shift.like(63), 0)};
}

/// The size of a product, if one of these sizes is not finite.
Expr specialProduct(Expr a, Expr b, const Layout& layout) {
  const Expr largest = maximum(a, b, true);
  return select((largest > layout.infinity()) | (a == 0) | (b == 0), largest | layout.quietNan(),
                largest);
}

/// The bits of a sum, if the larger of the two is not finite.
Expr specialSum(Expr larger, Expr smaller, const Layout& layout) {
  const Expr isNan = (sizeOf(larger) > layout.infinity()) | ((larger ^ smaller) == layout.sign());
  return select(isNan, larger | layout.quietNan(), larger);
}

std::pair<Expr, Expr> largerFirst(Expr a, Expr b) {
  const Expr swaps = sizeOf(a) < sizeOf(b);
  return {select(swaps, b.bits(), a.bits()), select(swaps, a.bits(), b.bits())};
}

Expr isNanBits(Expr x) { return sizeOf(x) > Layout(x.width()).infinity(); }

}  // namespace

Expr add(Expr a, Expr b) {
  const Layout layout(a.width());
  const auto [larger, smaller] = largerFirst(a, b);
  const Magnitude x = unpackAsItIs(sizeOf(larger));
  const Magnitude y = unpackAsItIs(sizeOf(smaller));
  const Expr aligned = shiftSticky(y.significand, x.exponent - y.exponent + 1);
  const Expr sum = (x.significand >> 1) + select((larger ^ smaller) < 0, -aligned, aligned);
  // A subnormal sum is exact, so it is normalized no further than to the least exponent.
  const Expr shift = minimum(zerosAbove(sum) - (63 - kPoint), x.exponent + layout.bias(), true);
  const Expr size = pack({shiftLeft(sum, shift), x.exponent + 1 - shift}, layout, false);
  const Expr finite = size | signOf(select(sum == 0, larger & smaller, larger));
  return select(sizeOf(larger) < layout.infinity(), finite, specialSum(larger, smaller, layout))
      .asFloat();
}

Expr multiply(Expr a, Expr b) {
  const Layout layout(a.width());
  const Magnitude x = unpack(sizeOf(a));
  const Magnitude y = unpack(sizeOf(b));
  const Wide exact = product(x.significand, y.significand);
  const Expr significand = (exact.high << 1) | oneIf(exact.low != 0);
  const Expr finite = pack(normalizeByOne({significand, x.exponent + y.exponent + 1}), layout);
  const Expr size = select(maximum(sizeOf(a), sizeOf(b), true) < layout.infinity(), finite,
                           specialProduct(sizeOf(a), sizeOf(b), layout));
  return (size | signOf(a.bits() ^ b.bits())).asFloat();
}

/// Both terms lie in 128 bits, with at least 20 zeros below them. So a term that loses bits as it
/// is aligned is too small to cancel the other.
Expr multiplyAdd(Expr a, Expr b, Expr c) {
  const Layout layout(a.width());
  const Magnitude x = unpack(sizeOf(a));
  const Magnitude y = unpack(sizeOf(b));
  const Magnitude z = unpack(sizeOf(c));
  const Expr productSign = signOf(a.bits() ^ b.bits());
  const Expr productExponent =
      select((sizeOf(a) == 0) | (sizeOf(b) == 0), kExponentOfZero, x.exponent + y.exponent);
  const Expr addendExponent = select(sizeOf(c) == 0, kExponentOfZero, z.exponent);
  const Wide exact = product(x.significand, y.significand);
  const Wide addend{z.significand >> 2, z.significand.like(0)};

  const Expr productLeads = productExponent >= addendExponent;
  const Wide first = pick(productLeads, exact, addend);
  const Wide second = negateIf(
      (productSign ^ c.bits()) < 0,
      shiftSticky(pick(productLeads, addend, exact), magnitude(productExponent - addendExponent)));
  const Expr low = first.low + second.low;
  const Wide sum{first.high + second.high + oneIf(below(low, first.low)), low};
  const Expr flips = sum.high < 0;
  const Magnitude total =
      normalize(negateIf(flips, sum), maximum(productExponent, addendExponent, true) + 2);
  const Expr sign = select(total.significand == 0, productSign & c.bits(),
                           select(productLeads ^ flips, productSign, signOf(c)));

  const Expr factorsAreFinite = maximum(sizeOf(a), sizeOf(b), true) < layout.infinity();
  const auto [larger, smaller] = largerFirst(
      select(factorsAreFinite, 0, specialProduct(sizeOf(a), sizeOf(b), layout) | productSign), c);
  return select(sizeOf(larger) < layout.infinity(), pack(total, layout) | sign,
                specialSum(larger, smaller, layout))
      .asFloat();
}

/// A bit in each round: Newton's method would take a dozen soft multiply-adds.
Expr divide(Expr a, Expr b) {
  const Layout layout(a.width());
  const Magnitude x = unpack(sizeOf(a));
  const Magnitude y = unpack(sizeOf(b));
  const unsigned digits = layout.fraction + 3;
  const Exprs end =
      iterate(digits, {x.significand, x.significand.like(0)}, [&](Expr, const Exprs& state) {
        const Expr fits = ~below(state[0], y.significand);
        return Exprs{select(fits, state[0] - y.significand, state[0]) << 1,
                     (state[1] << 1) | oneIf(fits)};
      });
  const Expr significand = (end[1] << (kPoint + 1 - digits)) | oneIf(end[0] != 0);
  const Expr finite = pack(normalizeByOne({significand, x.exponent - y.exponent}), layout);

  const Expr largest = maximum(sizeOf(a), sizeOf(b), true);
  const Expr isInfinite = (sizeOf(a) == layout.infinity()) | (sizeOf(b) == 0);
  const Expr isZero = (sizeOf(a) == 0) | (sizeOf(b) == layout.infinity());
  const Expr size =
      select((largest > layout.infinity()) | (isInfinite & isZero), largest | layout.quietNan(),
             select(isZero, 0, select(isInfinite, layout.infinity(), finite)));
  return (size | signOf(a.bits() ^ b.bits())).asFloat();
}

/// Trying the bit b after the root r adds b * (2r + b) to its square. The remainder is kept over b.
Expr root(Expr x) {
  constexpr unsigned kUnit = kPoint - 3;
  const Layout layout(x.width());
  const Magnitude square = unpack(sizeOf(x));
  const Expr first = shiftLeft(square.significand >> (kPoint - kUnit), square.exponent & 1);
  const Exprs end =
      iterate(layout.fraction + 2, {first, first.like(0), first.like(uint64_t{1} << kUnit)},
              [&](Expr, const Exprs& state) {
                const auto [rest, found, bit] = std::tuple(state[0], state[1], state[2]);
                const Expr growth = (found << 1) | bit;
                const Expr fits = rest >= growth;
                return Exprs{select(fits, rest - growth, rest) << 1,
                             select(fits, found | bit, found), bit >> 1};
              });
  const Expr finite = pack(
      {(end[1] << (kPoint - kUnit)) | oneIf(end[0] != 0), shiftRight(square.exponent, 1, true)},
      layout, false);
  const Expr stays = (sizeOf(x) == 0) | (x.bits() == layout.infinity());
  const Expr invalid = select(isNanBits(x), x.bits(), 0) | layout.quietNan();
  return select(stays, x.bits(), select(below(x.bits(), layout.infinity()), finite, invalid))
      .asFloat();
}

Expr convert(Expr x, unsigned width) {
  const Layout from(x.width());
  const Layout to(width);
  const Expr size = sizeOf(x);
  Expr finite;
  Expr payload;
  if (width > from.width) {
    const Magnitude exact = unpack(size);
    const Expr field = (exact.exponent + (to.bias() - 1)).resized(width) << to.fraction;
    finite =
        select(size == 0, 0, field + (exact.significand >> (kPoint - to.fraction)).resized(width));
    payload = size.resized(width) << (to.fraction - from.fraction);
  } else {
    // A subnormal is far too small for the narrower format, whatever its leading zeros.
    finite = pack(unpackAsItIs(size), to);
    payload = (size >> (from.fraction - to.fraction)).resized(width) & (to.hiddenBit() - 1);
  }
  const Expr special = select(isNanBits(x), payload | to.quietNan(), to.infinity());
  return (select(size < from.infinity(), finite, special) |
          select(x.bits() < 0, finite.like(to.sign()), 0))
      .asFloat();
}

Expr fromInteger(Expr value, bool isSigned, unsigned width) {
  const Layout layout(width);
  const Expr whole = value.resized(64, isSigned);
  const Expr isNegative = isSigned ? whole < 0 : integer(value.builder(), 1, 0);
  const Expr size = select(isNegative, -whole, whole);
  const Expr zeros = zerosAbove(size | 1);
  const Expr lifted = shiftLeft(size, zeros);
  const Expr bits = pack({(lifted >> 1) | (lifted & 1), 63 - zeros}, layout, false);
  return (bits | select(isNegative, bits.like(layout.sign()), 0)).asFloat();
}

Expr toInteger(Expr x, unsigned width) {
  const Magnitude exact = unpackAsItIs(sizeOf(x));
  const Expr dropped = ((63 - exact.exponent) & 63).resized(64);
  const Expr size = select(exact.exponent < 0, 0, exact.significand << 1 >> dropped);
  return select(x.bits() < 0, -size, size).resized(width);
}

Expr toWhole(llvm::Intrinsic::ID rounding, Expr x) {
  const Layout layout(x.width());
  const Expr bits = x.bits();
  const Expr size = sizeOf(x);
  const Expr exponent = (size >> layout.fraction) - layout.bias();
  const Expr places = layout.fraction - minimum(exponent, layout.fraction, false);
  const Expr mask = (1 << places) - 1;
  const uint64_t one = static_cast<uint64_t>(layout.bias()) << layout.fraction;
  Expr push = mask.like(0);
  Expr reachesOne = integer(x.builder(), 1, 0);
  if (rounding == llvm::Intrinsic::roundeven) {
    push = (mask + ((bits >> places) & 1)) >> 1;
    reachesOne = size > one - layout.hiddenBit();
  } else if (rounding != llvm::Intrinsic::trunc) {
    const Expr goesOut = rounding == llvm::Intrinsic::floor ? bits < 0 : bits >= 0;
    push = select(goesOut, mask, 0);
    reachesOne = goesOut & (size != 0);
  }
  const Expr small = signOf(x) | select(reachesOne, bits.like(one), 0);
  const Expr large = select(isNanBits(x), bits | layout.quietNan(), (bits + push) & ~mask);
  return select(exponent < 0, small, large).asFloat();
}

Expr holds(llvm::CmpInst::Predicate predicate, Expr a, Expr b) {
  using llvm::CmpInst;
  if (CmpInst::isUnordered(predicate) || predicate == CmpInst::FCMP_TRUE) {
    return ~holds(CmpInst::getInversePredicate(predicate), a, b);
  }
  const auto rankOf = [](Expr x) { return select(x.bits() < 0, -sizeOf(x), sizeOf(x)); };
  const Expr ordered = ~(isNanBits(a) | isNanBits(b));
  switch (predicate) {
    case CmpInst::FCMP_OEQ:
      return ordered & (rankOf(a) == rankOf(b));
    case CmpInst::FCMP_ONE:
      return ordered & (rankOf(a) != rankOf(b));
    case CmpInst::FCMP_OLT:
      return ordered & (rankOf(a) < rankOf(b));
    case CmpInst::FCMP_OLE:
      return ordered & (rankOf(a) <= rankOf(b));
    case CmpInst::FCMP_OGT:
    case CmpInst::FCMP_OGE:
      return holds(CmpInst::getSwappedPredicate(predicate), b, a);
    default:
      return ordered & (predicate == CmpInst::FCMP_ORD ? 1 : 0);
  }
}

Expr extremum(bool least, Expr a, Expr b) {
  const auto rankOf = [](Expr x) { return select(x.bits() < 0, ~sizeOf(x), sizeOf(x)); };
  const Expr takesB = least ? rankOf(b) < rankOf(a) : rankOf(b) > rankOf(a);
  const Expr otherwise = select(isNanBits(b), b.bits() | Layout(b.width()).quietNan(), b.bits());
  return select(isNanBits(a), otherwise, select(takesB & ~isNanBits(b), b.bits(), a.bits()))
      .asFloat();
}

Exprs iterate(unsigned count, Exprs values, llvm::function_ref<Exprs(Expr, const Exprs&)> body) {
  llvm::IRBuilderBase& ir = values.front().builder();
  llvm::BasicBlock* before = ir.GetInsertBlock();
  repeat(integer(ir, 32, 0), [&](Expr round) {
    Exprs carried;
    for (const Expr value : values) {
      llvm::PHINode* phi = ir.CreatePHI(value.type(), 2);
      phi->addIncoming(value.get(), before);
      carried.emplace_back(ir, phi);
    }
    values = body(round, carried);
    for (const auto [phi, value] : llvm::zip_equal(carried, values)) {
      llvm::cast<llvm::PHINode>(phi.get())->addIncoming(value.get(), ir.GetInsertBlock());
    }
    const Expr next = round + 1;
    return Step{next, next != count};
  });
  return values;
}

}  // namespace anywarp::compiler::soft
