// Plain C++ that exercises a compiler's ABI, for the host and for the device alike. It needs no
// header, as clang builds it without CUDA's.
#pragma once

#ifndef EITHER_SIDE
#define EITHER_SIDE
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace language {

using Word = unsigned long long;

struct Mixed {
  char tag;
  short counts[3];
  double weight;
  int low : 5;
  unsigned high : 11;
};

struct Shape {
  EITHER_SIDE virtual Word area(Word side) const { return side; }
};

struct Square : Shape {
  EITHER_SIDE Word area(Word side) const override { return side * side; }
};

[[gnu::noinline]] EITHER_SIDE inline Mixed stir(Mixed mixed, signed char amount, bool negates) {
  mixed.counts[(amount & 0x7F) % 3] += amount;
  mixed.weight = negates ? -mixed.weight : mixed.weight / 4;
  mixed.low = amount >> 3;
  mixed.high += mixed.tag & 0x7F;
  return mixed;
}

[[gnu::noinline]] EITHER_SIDE inline void climb(Word depth, Word* total) {
  Word own[4] = {depth, 2, 3, 4};
  if (depth > 0) {
    climb(depth - 1, &own[depth % 4]);
  }
  *total += own[0] + 3 * own[1] + 5 * own[2] + 7 * own[3];
}

[[gnu::noinline]] EITHER_SIDE inline Word measure(const Shape& shape,
                                                  Word (Shape::*method)(Word) const, Word side) {
  return (shape.*method)(side);
}

EITHER_SIDE inline Word choose(Word x) {
  switch (x % 7) {
    case 0:
      return x >> 13 | x << 51;
    case 1:
      return static_cast<Word>(static_cast<long long>(x) / -9);
    case 2:
      return static_cast<Word>(static_cast<unsigned __int128>(x) * (x | 5) >> 61);
    case 3:
      return static_cast<Word>(static_cast<float>(x >> 2));
    case 4:
      return "anywarp"[x >> 61];
    default:
      return x % 1000003;
  }
}

EITHER_SIDE inline Word compute(Word x) {
  const Mixed start{static_cast<char>(x), {1, 2, 3}, static_cast<double>(x >> 40), 0, 9};
  const Mixed mixed = stir(start, static_cast<signed char>(x >> 8), (x & 1) != 0);
  Word total = mixed.counts[x % 3] + mixed.low + mixed.high + static_cast<long long>(mixed.weight);
  climb(x % 5, &total);
  const Shape line;
  const Square square;
  return (total + measure((x & 2) != 0 ? line : square, &Shape::area, x)) ^ choose(x);
}

}  // namespace language
// NOLINTEND(modernize-avoid-c-arrays)
