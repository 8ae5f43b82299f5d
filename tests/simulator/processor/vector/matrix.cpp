// MFMA and WMMA. Both ignore EXEC. The layouts are those that AMD's matrix instruction calculator
// prints.
#include <cmath>

#include "decode/families.h"
#include "decode/table.h"
#include "machine/fault.h"
#include "vector/formats.h"

namespace simulator {
namespace {

constexpr size_t kMostResults = 2048;

enum class Element : uint8_t { F16, BF16, F32, XF32, F64, FP8, BF8, I4, I8, I32 };

struct ElementType {
  Element element = Element::F32;
  unsigned bits = 32;
  Type constant = Type::F32;
};

const ElementType* skipElementType(std::string_view& name) {
  using enum Element;
  static const Table<ElementType> kTypes{
      {"f16", {F16, 16, Type::F16}},
      {"bf16", {BF16, 16, Type::BF16}},
      {"f32", {F32, 32}},
      {"xf32", {XF32, 32}},
      {"f64", {F64, 64, Type::F64}},
      {"fp8", {FP8, 8}},
      {"bf8", {BF8, 8}},
      {"iu4", {I4, 4}},
      {"i8 iu8", {I8, 8}},
      {"i32", {I32, 32, Type::B32}},
  };
  skipPrefix(name, "_");
  const std::string_view word = name.substr(0, name.find('_'));
  name.remove_prefix(word.size());
  return kTypes.find(word);
}

/// Where an element lies, from an operand's first register.
struct Place {
  uint16_t index;  // of its word, among all lanes of all registers
  uint16_t shift;

  /// The nth of a lane's elements.
  static Place of(unsigned lane, unsigned n, unsigned bits) {
    return {static_cast<uint16_t>(n * bits / 32 * kMostLanes + lane),
            static_cast<uint16_t>(n * bits % 32)};
  }
};

/// All blocks of A, B, C or D, each by rows.
struct Matrix {
  ElementType type;
  std::optional<unsigned> first;  // its register
  ScalarSource constant;
  std::vector<Place> places;
  bool isSigned = true;
  bool absolute = false;
  std::array<bool, 2> negated{};  // the low halves of registers, and the high ones
};

template <class T, class Convert>
void readElements(const Wave& wave, const Matrix& matrix, T* values, Convert convert) {
  const size_t count = matrix.places.size();
  if (!matrix.first) {
    std::fill_n(values, count, static_cast<T>(convert(matrix.constant(wave))));
    return;
  }
  // In two steps, of which the host can do the second on vectors.
  const uint32_t* registers = wave.v[*matrix.first].data();
  const Place* places = matrix.places.data();
  std::array<uint32_t, kMostResults> words;
#pragma clang loop vectorize(disable) unroll_count(4)
  for (size_t i = 0; i < count; ++i) {
    words[i] = registers[places[i].index] >> places[i].shift;
  }
  if (matrix.type.bits == 64) {
    for (size_t i = 0; i < count; ++i) {
      values[i] = convert(words[i] | uint64_t{registers[places[i].index + kMostLanes]} << 32);
    }
  } else {
    std::transform(words.begin(), words.begin() + count, values, convert);
  }
}

template <class T>
void readMatrix(const Wave& wave, const Matrix& matrix, bool flushes, T* values) {
  const auto readAll = [&](auto convert) { readElements(wave, matrix, values, convert); };
  const ElementType type = matrix.type;
  switch (type.element) {
    case Element::F16:
      readAll([=](uint16_t bits) { return fromHalf(flushes ? Binary16::flush(bits) : bits); });
      break;
    case Element::BF16:
      readAll([=](uint16_t bits) { return fromBfloat(flushes ? Bfloat16::flush(bits) : bits); });
      break;
    case Element::F32:
      readAll([=](uint32_t x) { return std::bit_cast<float>(flushes ? Binary32::flush(x) : x); });
      break;
    case Element::XF32:
      readAll([](uint32_t bits) { return std::bit_cast<float>(bits & ~0x1fffU); });
      break;
    case Element::F64:
      readAll([](uint64_t bits) { return std::bit_cast<double>(bits); });
      break;
    case Element::FP8:
    case Element::BF8:
      readAll(
          [format = Float8{type.element == Element::FP8 ? 3U : 2U, wave.target->unsignedZeroFp8}](
              uint8_t bits) { return format.decode(bits); });
      break;
    default:
      readAll([&](uint64_t bits) -> int64_t {
        return matrix.isSigned ? signExtend(bits, type.bits) : bitField(bits, 0, type.bits);
      });
  }
  if (matrix.absolute || matrix.negated[0] || matrix.negated[1]) {
    for (size_t i = 0; i < matrix.places.size(); ++i) {
      const T value = matrix.absolute ? std::abs(values[i]) : values[i];
      values[i] = matrix.negated[matrix.places[i].shift != 0] ? -value : value;
    }
  }
}

struct Product {
  unsigned size = 0;  // of the square result
  unsigned depth = 0;
  unsigned blocks = 1;
  Matrix a, b, c, d;
  bool saturates = false;
  bool duplicated = false;  // gfx11 wants A and B in both halves of the wave
  bool flushes = false;

  void operator()(Wave& wave) const {
    if (duplicated) {
      requireDuplicated(wave, a);
      requireDuplicated(wave, b);
    }
    // A double holds the integers' sums exactly.
    if (d.type.element == Element::F64 || d.type.element == Element::I32) {
      multiply<double>(wave);
    } else {
      multiply<float>(wave);
    }
    const unsigned operations = 2 * size * size * depth * blocks;
    wave.counts->matrixOperations += operations;
    wave.counts->matrixFloatOperations += d.type.element == Element::I32 ? 0 : operations;
  }

 private:
  static void requireDuplicated(const Wave& wave, const Matrix& matrix) {
    for (unsigned word = 0; word < matrix.type.bits / 2; ++word) {
      const Lanes& lanes = wave.v[*matrix.first + word];
      if (!std::equal(lanes.data(), &lanes[16], &lanes[16])) {
        misuse("lanes 16 to 31 of v" + std::to_string(*matrix.first + word) +
               " do not repeat lanes 0 to 15, as WMMA needs");
      }
    }
  }

  template <class T>
  void multiply(Wave& wave) const {
    std::array<T, 512> left;
    alignas(32 * sizeof(T)) std::array<T, 512> right;
    alignas(32 * sizeof(T)) std::array<T, kMostResults> sums;
    const bool flushesInputs = flushes || (a.type.element == Element::F32 &&
                                           bitField(wave.mode, mode::kSubnormal, 1) == 0);
    readMatrix(wave, a, flushesInputs, left.data());
    readMatrix(wave, b, flushesInputs, right.data());
    readMatrix(wave, c, flushes, sums.data());
    switch (size) {
      case 4:
        accumulate<4>(left.data(), right.data(), sums.data());
        break;
      case 16:
        accumulate<16>(left.data(), right.data(), sums.data());
        break;
      default:
        accumulate<32>(left.data(), right.data(), sums.data());
    }
    write(wave.v[*d.first].data(), sums.data());
  }

  template <unsigned Size, class T>
  void accumulate(const T* left, const T* right, T* __restrict sums) const {
    using Row = T __attribute__((ext_vector_type(Size)));
    constexpr unsigned kTogether = 4;  // rows, whose chains of sums overlap
    for (unsigned first = 0; first < blocks * Size; first += kTogether) {
      const Row* others = reinterpret_cast<const Row*>(right) + first / Size * depth;
      Row* rows = reinterpret_cast<Row*>(sums) + first;
      for (unsigned k = 0; k < depth; ++k) {
#pragma unroll
        for (unsigned i = 0; i < kTogether; ++i) {
          rows[i] =
              __builtin_elementwise_fma(Row(left[(first + i) * depth + k]), others[k], rows[i]);
        }
      }
    }
  }

  template <class T>
  void write(uint32_t* __restrict registers, const T* sums) const {
    const Element element = d.type.element;
    if (element == Element::F32 && !flushes) {
      for (const Place place : d.places) {
        registers[place.index] = std::bit_cast<uint32_t>(static_cast<float>(*sums++));
      }
      return;
    }
    for (const Place place : d.places) {
      const T sum = *sums++;
      uint32_t& word = registers[place.index];
      if (element == Element::F32) {
        word = Binary32::flush(std::bit_cast<uint32_t>(static_cast<float>(sum)));
      } else if (element == Element::I32) {
        word = saturates ? saturate<int32_t, double>(sum) : static_cast<int64_t>(sum);
      } else if (element == Element::F64) {
        const auto bits = std::bit_cast<uint64_t>(static_cast<double>(sum));
        word = bits;
        registers[place.index + kMostLanes] = bits >> 32;
      } else {
        const uint32_t bits = element == Element::F16 ? toHalf(sum) : toBfloat(sum);
        word = (word & ~(0xffffU << place.shift)) | bits << place.shift;
      }
    }
  }
};

/// Fills in the places, from functions of a block and two indices. An input's second index is k.
template <class OfA, class OfB, class OfResult>
void layOut(Product& product, OfA ofA, OfB ofB, OfResult ofResult) {
  const unsigned size = product.size;
  for (unsigned block = 0; block < product.blocks; ++block) {
    for (unsigned n = 0; n < size * product.depth; ++n) {
      product.a.places.push_back(ofA(block, n / product.depth, n % product.depth));
      product.b.places.push_back(ofB(block, n % size, n / size));
    }
    for (unsigned n = 0; n < size * size; ++n) {
      product.d.places.push_back(ofResult(block, n / size, n % size));
    }
  }
  product.c.places = product.d.places;
}

/// The lane that BLGP has B read in place of this one.
unsigned patternLane(unsigned pattern, unsigned lane) {
  if (pattern >= 4) {
    return 16 * (pattern - 4) + lane % 16;
  }
  return std::array{lane, lane % 32, lane | 32, (lane + 16) % 64}[pattern];
}

void layOutMfma(Statement& statement, Product& product) {
  const unsigned size = product.size;
  const unsigned bits = product.a.type.bits;
  const bool doubles = bits == 64;
  const unsigned blocks = statement[0].count * 32 / product.d.type.bits * 64 / (size * size);
  const unsigned inLane = product.depth * size * blocks / 64;
  const unsigned broadcast = lowBits(statement.number("cbsz").value_or(0));
  const unsigned chosen = statement.number("abid").value_or(0) & broadcast;
  const unsigned pattern = statement.number("blgp").value_or(0);
  const unsigned negated = statement.bits("neg");
  product.blocks = blocks;
  product.flushes = statement.target().flushesProducts && bits == 16;
  product.a.negated.fill((negated & 1) != 0);
  product.b.negated.fill((negated & 2) != 0);
  product.c.negated.fill((negated & 4) != 0);

  const auto laneOf = [=](unsigned block, unsigned i, unsigned k) {
    return i + size * (block + blocks * (k / inLane));
  };
  layOut(
      product,
      [=](unsigned block, unsigned i, unsigned k) {
        return Place::of(laneOf(doubles ? block : (block & ~broadcast) | chosen, i, k), k % inLane,
                         bits);
      },
      [=](unsigned block, unsigned j, unsigned k) {
        return Place::of(patternLane(doubles ? 0 : pattern, laneOf(block, j, k)), k % inLane, bits);
      },
      [=](unsigned block, unsigned i, unsigned j) {
        if (doubles) {
          return Place::of(16 * (i % 4) + 4 * block + j, i / 4, 64);
        }
        const unsigned four = (block * size + i) / 4;  // rows go to a lane in fours
        const unsigned across = 64 / size;
        return Place::of(size * (four % across) + j, 4 * (four / across) + i % 4, 32);
      });
}

void layOutWmma(Statement& statement, Product& product) {
  if (statement.allocation().lanes != 32) {
    unknown("WMMA is simulated only in waves of 32");
  }
  const unsigned low = statement.bits("neg_lo");
  const unsigned high = statement.bits("neg_hi");
  if (product.d.type.element == Element::I32) {
    product.a.isSigned = (low & 1) != 0;
    product.b.isSigned = (low & 2) != 0;
    product.saturates = statement.flag("clamp");
  } else {
    product.a.negated = {(low & 1) != 0, (high & 1) != 0};
    product.b.negated = {(low & 2) != 0, (high & 2) != 0};
    product.c.negated.fill((low & 4) != 0);
    product.c.absolute = (high & 4) != 0;
  }
  const unsigned bits = product.a.type.bits;
  const unsigned resultBits = product.d.type.bits;
  product.duplicated = statement.target().generation == Generation::Gfx11;
  if (product.duplicated) {
    statement.flag("op_sel_hi");  // it means nothing here
    const unsigned half = bitField(statement.bits("op_sel"), 2, 1);
    const auto input = [=](unsigned, unsigned i, unsigned k) { return Place::of(i, k, bits); };
    layOut(product, input, input, [=](unsigned, unsigned i, unsigned j) {
      return Place::of(16 * (i % 2) + j, resultBits == 16 ? i / 2 * 2 + half : i / 2, resultBits);
    });
    return;
  }
  // The halves of the wave take turns with k.
  const unsigned turn = bits == 16 ? 4 : product.depth / 2;
  const auto input = [=](unsigned, unsigned i, unsigned k) {
    return Place::of(16 * (k / turn % 2) + i, k / (2 * turn) * turn + k % turn, bits);
  };
  layOut(product, input, input, [=](unsigned, unsigned i, unsigned j) {
    return Place::of(16 * (i / 8) + j, i % 8, resultBits);
  });
}

/// Such as f32_16x16x4_4b_bf16, f32_16x16x16bf16_1k or f32_16x16x32_fp8_bf8.
bool parseProduct(std::string_view name, Product& product) {
  const ElementType* result = skipElementType(name);
  for (unsigned* size : {&product.size, &product.size, &product.depth}) {
    name.remove_prefix(1);
    *size = skipNumber(name).value_or(0);
  }
  for (const std::string_view blocks : {"_2b", "_4b", "_16b"}) {
    skipPrefix(name, blocks);
  }
  skipSuffix(name, "_1k");
  const ElementType* left = skipElementType(name);
  const ElementType* right = name.empty() ? left : skipElementType(name);
  if (result == nullptr || left == nullptr || right == nullptr) {
    return false;
  }
  product.a.type = *left;
  product.b.type = *right;
  product.c.type = product.d.type = *result;
  return true;
}

}  // namespace

Decoded decodeMatrixProduct(Statement& statement) {
  std::string_view name = statement.name();
  const bool isMfma = skipPrefix(name, "v_mfma");
  Product product;
  if ((!isMfma && !skipPrefix(name, "v_wmma")) || !parseProduct(name, product)) {
    return nullptr;
  }
  product.d.first = statement.vector(0);
  product.a.first = statement.vector(1);
  product.b.first = statement.vector(2);
  if (statement[3].isVector()) {
    product.c.first = statement.vector(3);
  } else {
    product.c.constant = statement.source(3, product.c.type.constant);
  }
  (isMfma ? layOutMfma : layOutWmma)(statement, product);
  return instruction(std::move(product));
}

}  // namespace simulator
