#include "instructions/inputs.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace anywarp::test {
namespace {

using Random = std::mt19937_64;

Inputs pairsOf(const std::vector<uint64_t>& edges, Random& random) {
  Inputs inputs;
  for (const uint64_t a : edges) {
    for (const uint64_t b : edges) {
      inputs.push_back({a, b, edges[random() % edges.size()], edges[random() % edges.size()]});
    }
  }
  return inputs;
}

uint64_t randomInteger(Random& random) {
  const uint64_t bits = random();
  switch (random() % 4) {
    case 0:
      return bits % 70;  // a count or a position
    case 1:
      return static_cast<int64_t>(bits) >> (random() % 64);
    default:
      return bits;
  }
}

/// Often with few significant bits, which makes ties and exact results.
uint64_t randomFloat(const Format& format, Random& random) {
  uint64_t bits = random() >> (64 - format.width());
  if (random() % 2 == 0) {
    const uint64_t exponent =
        format.bias() + (random() % 32 - 14) * (format.bias() > 15 ? 2 : 1) / 2;
    bits = (bits & ~format.infinity()) | ((exponent << format.fractionBits) & format.infinity());
  }
  return random() % 2 == 0 ? bits : bits & (~uint64_t{0} << (random() % format.fractionBits));
}

}  // namespace

Wide IntegerType::operator()(uint64_t bits) const {
  const Wide low = bits & ((Wide{1} << width) - 1);
  return low > greatest() ? low - (Wide{1} << width) : low;
}

Wide IntegerType::clamp(Wide value) const { return std::clamp(value, least(), greatest()); }

const Inputs& integerInputs() {
  static const Inputs inputs = [] {
    std::vector<uint64_t> edges = {0,  1,  2,  3,  7,  8,   15,    16,    17,         31,
                                   32, 33, 63, 64, 65, 257, ~0ULL, ~1ULL, 0x80008000, 0x7F807F80};
    for (const unsigned width : {8, 16, 24, 32, 64}) {
      const uint64_t top = uint64_t{1} << (width - 1);
      edges.insert(edges.end(), {top, top - 1, top + 1, -top, 2 * top - 1, 2 * top});
    }
    Random random(1);
    Inputs all = pairsOf(edges, random);
    while (all.size() < kInputCount) {
      all.push_back({randomInteger(random), randomInteger(random), randomInteger(random),
                     randomInteger(random)});
    }
    return all;
  }();
  return inputs;
}

Inputs floatInputs(const Format& format) {
  const uint64_t normal = uint64_t{1} << format.fractionBits;
  const uint64_t one = format.encode(1);
  std::vector<uint64_t> edges;
  for (const uint64_t size :
       {uint64_t{0}, uint64_t{1}, normal - 1, normal, normal + 1, one - 1, one, one + 1,
        format.encode(0.5), format.encode(2.5), format.encode(3), format.infinity() - 1,
        format.infinity() - normal, format.infinity(), format.infinity() + 1,
        format.infinity() + normal / 2}) {
    edges.insert(edges.end(), {size, size | format.sign()});
  }
  Random random(2);
  Inputs inputs = pairsOf(edges, random);
  while (inputs.size() < kInputCount) {
    Operands in{randomFloat(format, random), randomFloat(format, random),
                randomFloat(format, random)};
    const uint64_t nudge = random() % 5 - 2;
    switch (random() % 6) {
      case 0:  // a sum that cancels
        in.b = (in.a ^ format.sign()) + nudge;
        break;
      case 1:  // a product near the subnormals, and an addend like it
        in.b = format.encode(std::ldexp(format.decode(one + random() % normal),
                                        1 - format.bias() + static_cast<int>(random() % 80) - 20) /
                             format.decode(in.a));
        in.c = format.encode(std::ldexp(format.decode(in.a) * format.decode(in.b),
                                        static_cast<int>(random() % 16) - 12)) +
               nudge;
        break;
      case 2:  // an fma that cancels
        in.c = format.encode(-format.decode(in.a) * format.decode(in.b)) + nudge;
        break;
      default:
        break;
    }
    inputs.push_back(in);
  }
  const Inputs elements = inputs;
  const uint64_t mask = 2 * format.sign() - 1;
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = {.d = random()};
    for (unsigned shift = 0; shift < 64; shift += format.width()) {
      const Operands& in = elements[(i + 37 * shift) % elements.size()];
      inputs[i].a |= (in.a & mask) << shift;
      inputs[i].b |= (in.b & mask) << shift;
      inputs[i].c |= (in.c & mask) << shift;
    }
  }
  return inputs;
}

}  // namespace anywarp::test
