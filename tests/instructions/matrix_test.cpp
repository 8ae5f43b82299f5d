#include <cuda_fp8.h>
#include <map>
#include <random>

#include "instructions/checked_module.h"
#include "instructions/inputs.h"

namespace anywarp::test {
namespace {

// Elements are small integers, so that every sum is exact in any order.

struct Element {
  std::string name;
  unsigned width;

  uint64_t encode(int value) const {
    static const std::map<std::string, Format> kFormats = {
        {"f16", kF16}, {"bf16", kBf16}, {"tf32", kF32}, {"f32", kF32}, {"f64", kF64}};
    if (name[0] == 'e') {
      return __nv_cvt_double_to_fp8(value, __NV_SATFINITE, name == "e4m3" ? __NV_E4M3 : __NV_E5M2);
    }
    return kFormats.contains(name) ? kFormats.at(name).encode(value)
                                   : static_cast<uint64_t>(fieldOf(value, 0, width));
  }

  int random(std::mt19937& source) const {
    const unsigned bits = name[0] == 'u' || name[0] == 's' || width == 1 ? std::min(width, 16U) : 3;
    return static_cast<int>(fieldOf(source(), 0, bits, name[0] != 'u' && width > 1));
  }

  unsigned registerWidth() const { return std::max(width, 32U); }
  unsigned perRegister() const { return registerWidth() / width; }
};

const Element kHalf{"f16", 16};
const Element kBrain{"bf16", 16};
const Element kTensor{"tf32", 32};
const Element kSingle{"f32", 32};
const Element kDouble{"f64", 64};
const Element kInt{"s32", 32};
const Element kSigned8{"s8", 8};
const Element kUnsigned8{"u8", 8};
const Element kSigned4{"s4", 4};
const Element kUnsigned4{"u4", 4};
const Element kBit{"b1", 1};

using Matrix = std::vector<std::vector<int>>;

Matrix randomMatrix(unsigned rows, unsigned columns, const Element& element, std::mt19937& random) {
  Matrix matrix(rows, std::vector<int>(columns));
  for (auto& row : matrix) {
    std::ranges::generate(row, [&] { return element.random(random); });
  }
  return matrix;
}

/// The operands of one product, and the result it must have.
struct Problem {
  unsigned m;
  unsigned n;
  unsigned k;
  Element aType;
  Element bType;
  Element cType;
  std::string suffix;
  Matrix a = {};
  Matrix b = {};
  Matrix c = {};

  void fill(std::mt19937& random) {
    a = randomMatrix(m, k, aType, random);
    b = randomMatrix(k, n, bType, random);
    c = randomMatrix(m, n, cType, random);
    if (suffix == ".satfinite") {
      std::ranges::fill(c[1], INT32_MAX - 5);
      std::ranges::fill(c[2], INT32_MIN + 5);
    }
  }

  int d(unsigned row, unsigned column) const {
    Wide sum = c[row][column];
    for (unsigned i = 0; i < k; ++i) {
      sum += suffix == ".xor.popc" ? a[row][i] ^ b[i][column] : a[row][i] * b[i][column];
    }
    return static_cast<int>(kS32.clamp(sum));
  }

  std::string shape() const { return formatted("m{}n{}k{}", m, n, k); }
  std::string types() const {
    return formatted("{0}.{1}.{2}.{0}", cType.name, aType.name, bType.name);
  }
};

/// Builds one kernel of many checks. Each reads its operands from `in` and writes to `out`.
class WarpProgram {
 public:
  /// Appends `count` elements to `words`, and gives their offset in bytes.
  template <typename Value>
  static size_t append(std::vector<uint32_t>& words, const Element& element, size_t count,
                       Value valueAt) {
    const size_t start = words.size();
    words.resize(start + (count * element.width + 1023) / 1024 * 32);
    for (size_t i = 0; i < count; ++i) {
      const uint64_t bits = element.encode(valueAt(i));
      const size_t first = i * element.width;
      words[start + first / 32] |= bits << (first % 32);
      if (element.width == 64) {
        words[start + first / 32 + 1] = bits >> 32;
      }
    }
    return 4 * start;
  }

  /// Declares `count` registers, and gives their list.
  std::string declare(const Element& element, unsigned count) {
    const std::string name = formatted("m{}_", names_++);
    body += formatted(".reg .b{} {}<{}>;\n", element.registerWidth(), name, count);
    std::string list = "{";
    for (unsigned i = 0; i < count; ++i) {
      list += formatted("{}{}{}", i == 0 ? "" : ", ", name, i);
    }
    return list + "}";
  }

  /// Registers in which each lane has `count` elements, valueAt(lane, i). They are loaded, or, for
  /// a result, stored by finishing code that comes with them.
  template <typename Value>
  std::string fragment(const Element& element, unsigned count, Value valueAt,
                       bool isResult = false) {
    const unsigned per = element.perRegister();
    const unsigned bytes = element.registerWidth() / 8;
    const std::string name = formatted("m{}_", names_);
    std::string list = declare(element, count / per);
    for (unsigned r = 0; r < count / per; ++r) {
      const size_t offset = append(isResult ? expected : in, element, 32 * per,
                                   [&](size_t i) { return valueAt(i / per, r * per + i % per); });
      if (isResult) {
        stores_ += formatted("mad.wide.u32 rd0, tid, {}, out; st.b{} [rd0+{}], {}{};\n", bytes,
                             8 * bytes, offset, name, r);
      } else {
        body += formatted("mad.wide.u32 rd0, tid, {}, in; ld.b{} {}{}, [rd0+{}];\n", bytes,
                          8 * bytes, name, r, offset);
      }
    }
    return list;
  }

  /// Ends one check, under a name for its failure.
  void add(const std::string& instruction) {
    body += instruction + "\n" + std::exchange(stores_, "");
    ends_.emplace_back(instruction, expected.size());
  }

  void check() const {
    const std::vector<uint32_t> out =
        runBlock(CheckedModule(kernelAround(body), "sm_90"), {32}, expected.size() / 32, in);
    size_t start = 0;
    for (const auto& [instruction, end] : ends_) {
      EXPECT_TRUE(std::equal(out.begin() + start, out.begin() + end, expected.begin() + start))
          << instruction;
      start = end;
    }
  }

  std::string body;
  std::vector<uint32_t> in;
  std::vector<uint32_t> expected;

 private:
  std::string stores_;
  std::vector<std::pair<std::string, size_t>> ends_;
  unsigned names_ = 0;
};

/// Adds an mma whose A operand has the elements of `stored`, laid out as in ISA 9.7.14.5.
void addMma(WarpProgram& program, const Problem& p, const Matrix& stored,
            std::string_view variant = "", std::string_view lastOperands = "") {
  const unsigned per = p.aType.perRegister();
  const unsigned halves = p.m / 8;
  const std::string a =
      program.fragment(p.aType, p.m * stored[0].size() / 32, [&](unsigned lane, unsigned i) {
        return stored[lane / 4 + i / per % halves * 8]
                     [lane % 4 * per + i % per + i / per / halves * 4 * per];
      });
  const std::string b = program.fragment(p.bType, p.k / 4, [&](unsigned lane, unsigned i) {
    return p.b[lane % 4 * per + i % per + i / per * 4 * per][lane / 4];
  });
  const std::string c = program.fragment(p.cType, 2 * halves, [&](unsigned lane, unsigned i) {
    return p.c[lane / 4 + i / 2 * 8][lane % 4 * 2 + i % 2];
  });
  const std::string d = program.fragment(
      p.cType, 2 * halves,
      [&](unsigned lane, unsigned i) { return p.d(lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2); },
      true);
  program.add(formatted("mma{}.sync.aligned.{}.row.col.{}{} {}, {}, {}, {}{};", variant, p.shape(),
                        p.types(), p.suffix, d, a, b, c, lastOperands));
}

TEST(Matrix, DenseMma) {
  std::vector<Problem> problems = {{16, 8, 8, kHalf, kHalf, kHalf},
                                   {16, 8, 16, kHalf, kHalf, kSingle},
                                   {16, 8, 16, kBrain, kBrain, kSingle},
                                   {16, 8, 4, kTensor, kTensor, kSingle},
                                   {16, 8, 8, kTensor, kTensor, kSingle},
                                   {8, 8, 4, kDouble, kDouble, kDouble},
                                   {16, 8, 16, kDouble, kDouble, kDouble},
                                   {16, 8, 32, {"e4m3", 8}, {"e5m2", 8}, kSingle},
                                   {8, 8, 16, kSigned8, kUnsigned8, kInt},
                                   {16, 8, 32, kSigned8, kSigned8, kInt, ".satfinite"},
                                   {8, 8, 32, kUnsigned4, kSigned4, kInt},
                                   {16, 8, 64, kSigned4, kSigned4, kInt},
                                   {8, 8, 128, kBit, kBit, kInt, ".xor.popc"},
                                   {16, 8, 256, kBit, kBit, kInt, ".and.popc"}};
  std::mt19937 random(5);
  WarpProgram program;
  for (Problem& problem : problems) {
    problem.fill(random);
    addMma(program, problem, problem.a);
  }
  program.check();
}

/// Zeroes half of A. Gives the elements that are left, and for each row its 2-bit indices.
std::pair<Matrix, Matrix> makeSparse(Problem& p, std::mt19937& random) {
  Matrix kept(p.m);
  Matrix indices(p.m);
  // A chunk has four units, of which two stay. A .tf32 is two units, and a pair of 4-bit ones one.
  const unsigned chunk = p.aType.width == 32 ? 2 : 4 * std::max(8 / p.aType.width, 1U);
  for (unsigned row = 0; row < p.m; ++row) {
    for (unsigned first = 0; first < p.k; first += chunk) {
      const unsigned low = chunk == 2 ? random() % 2 * 2 : random() % 3;
      const unsigned high = chunk == 2 ? low + 1 : low + 1 + random() % (3 - low);
      indices[row].insert(indices[row].end(), {static_cast<int>(low), static_cast<int>(high)});
      for (unsigned i = 0; i < chunk; ++i) {
        if (i * 4 / chunk == low || i * 4 / chunk == high) {
          kept[row].push_back(p.a[row][first + i]);
        } else {
          p.a[row][first + i] = 0;
        }
      }
    }
  }
  return {kept, indices};
}

TEST(Matrix, SparseMma) {
  std::vector<std::pair<Problem, unsigned>> problems = {
      {{16, 8, 16, kHalf, kHalf, kHalf}, 3},
      {{16, 8, 32, kBrain, kBrain, kSingle}, 1},
      {{16, 8, 8, kTensor, kTensor, kSingle}, 2},
      {{16, 8, 16, kTensor, kTensor, kSingle}, 0},
      {{16, 8, 32, kUnsigned8, kSigned8, kInt}, 1},
      {{16, 8, 64, kSigned8, kSigned8, kInt, ".satfinite"}, 0},
      {{16, 8, 128, kSigned4, kUnsigned4, kInt}, 0}};
  std::mt19937 random(6);
  WarpProgram program;
  for (auto& [problem, selector] : problems) {
    problem.fill(random);
    const auto [kept, indices] = makeSparse(problem, random);
    const unsigned holders = indices[0].size() / 8;
    const std::string metadata = program.fragment({"u2", 2}, 16, [&](unsigned lane, unsigned i) {
      const unsigned holder = lane % holders;
      if (lane % 4 / holders != selector) {
        return 0;
      }
      return problem.aType.width >= 16 ? indices[lane / 4 + i / 8 * 8][holder * 8 + i % 8]
                                       : indices[lane / 4 + holder % 2 * 8][holder / 2 * 16 + i];
    });
    addMma(program, problem, kept, ".sp::ordered_metadata",
           formatted(", {}, {}", metadata.substr(1, metadata.size() - 2), selector));
  }
  program.check();
}

void addQuadPairs(WarpProgram& program, bool aByRows, bool bByRows, const Element& cType,
                  const Element& dType, std::mt19937& random) {
  std::vector<Problem> problems(4, {8, 8, 4, kHalf, kHalf, cType});
  for (Problem& problem : problems) {
    problem.fill(random);
  }
  const auto own = [&](unsigned lane) -> const Problem& { return problems[lane / 4 % 4]; };
  const auto place = [](const Element& type, unsigned lane, unsigned i) {
    const unsigned upper = lane / 16 * 4;
    return type.width == 16
               ? std::pair(lane % 4 + upper, i)
               : std::pair((lane & 1) + (i & 2) + upper, (i & 4) + (lane & 2) + (i & 1));
  };
  const std::string a = program.fragment(kHalf, 4, [&](unsigned lane, unsigned i) {
    return aByRows ? own(lane).a[lane % 4 + lane / 16 * 4][i]
                   : own(lane).a[i + lane / 16 * 4][lane % 4];
  });
  const std::string b = program.fragment(kHalf, 4, [&](unsigned lane, unsigned i) {
    return bByRows ? own(lane).b[lane % 4][i + lane / 16 * 4]
                   : own(lane).b[i][lane % 4 + lane / 16 * 4];
  });
  const std::string c = program.fragment(cType, 8, [&](unsigned lane, unsigned i) {
    const auto [row, column] = place(cType, lane, i);
    return own(lane).c[row][column];
  });
  const std::string d = program.fragment(
      dType, 8,
      [&](unsigned lane, unsigned i) {
        const auto [row, column] = place(dType, lane, i);
        return own(lane).d(row, column);
      },
      true);
  program.add(formatted("mma.sync.aligned.m8n8k4.{}.{}.{}.f16.f16.{} {}, {}, {}, {};",
                        aByRows ? "row" : "col", bByRows ? "row" : "col", dType.name, cType.name, d,
                        a, b, c));
}

TEST(Matrix, QuadPairMma) {
  std::mt19937 random(7);
  WarpProgram program;
  addQuadPairs(program, true, false, kHalf, kHalf, random);
  addQuadPairs(program, false, true, kSingle, kSingle, random);
  addQuadPairs(program, true, true, kHalf, kSingle, random);
  program.check();
}

/// Stores a matrix with padded lines, and gives the operands that say where.
template <typename Value>
std::string placeMatrix(WarpProgram& program, const Element& element, unsigned rows,
                        unsigned columns, bool byRows, Value valueAt, bool isResult = false) {
  const unsigned length = byRows ? columns : rows;
  const unsigned stride = length + 256 / element.width;
  const size_t offset = WarpProgram::append(isResult ? program.expected : program.in, element,
                                            stride * (byRows ? rows : columns), [&](size_t i) {
                                              if (i % stride >= length) {
                                                return 0;
                                              }
                                              return byRows ? valueAt(i / stride, i % stride)
                                                            : valueAt(i % stride, i / stride);
                                            });
  return formatted("[{}+{}]{}, {}", isResult ? "out" : "in", offset, isResult ? ", {}" : "",
                   stride);
}

void addWmma(WarpProgram& program, const Problem& p, bool aByRows, bool bByRows, bool cByRows) {
  const auto layout = [](bool byRows) { return byRows ? "row" : "col"; };
  const auto load = [&](char which, const Element& element, const Matrix& matrix, bool byRows) {
    const unsigned count = matrix.size() * matrix[0].size() / 32 / element.perRegister();
    std::string list = program.declare(element, which != 'c' && element.name == "f16" ? 8 : count);
    program.body +=
        formatted("wmma.load.{}.sync.aligned.{}.{}.global.{} {}, {};\n", which, layout(byRows),
                  p.shape(), element.name, list,
                  placeMatrix(program, element, matrix.size(), matrix[0].size(), byRows,
                              [&](size_t row, size_t column) { return matrix[row][column]; }));
    return list;
  };
  const std::string a = load('a', p.aType, p.a, aByRows);
  const std::string b = load('b', p.bType, p.b, bByRows);
  const std::string c = load('c', p.cType, p.c, cByRows);
  const std::string to = placeMatrix(
      program, p.cType, p.m, p.n, !cByRows,
      [&](size_t row, size_t column) { return p.d(row, column); }, true);
  const std::string types = p.aType.name == "f16" ? formatted("{0}.{0}", p.cType.name) : p.types();
  program.add(formatted(
      "wmma.mma.sync.aligned.{}.{}.{}.{}{} {}, {}, {}, {}; wmma.store.d.sync.aligned.{}.{}.{} {};",
      layout(aByRows), layout(bByRows), p.shape(), types, p.suffix, c, a, b, c, layout(!cByRows),
      p.shape(), p.cType.name, formatErased(to, std::make_format_args(c))));
}

TEST(Matrix, Wmma) {
  std::vector<Problem> problems = {{16, 16, 16, kHalf, kHalf, kSingle},
                                   {32, 8, 16, kHalf, kHalf, kHalf},
                                   {8, 32, 16, kBrain, kBrain, kSingle},
                                   {16, 16, 8, kTensor, kTensor, kSingle},
                                   {8, 8, 4, kDouble, kDouble, kDouble},
                                   {16, 16, 16, kUnsigned8, kUnsigned8, kInt},
                                   {32, 8, 16, kSigned8, kSigned8, kInt, ".satfinite"},
                                   {8, 8, 32, kSigned4, kSigned4, kInt},
                                   {8, 8, 128, kBit, kBit, kInt, ".xor.popc"}};
  std::mt19937 random(8);
  WarpProgram program;
  unsigned layouts = 0;
  for (Problem& problem : problems) {
    problem.fill(random);
    const bool alongK = problem.aType.width < 8;
    addWmma(program, problem, alongK || layouts % 2 == 0, !alongK && layouts % 4 < 2,
            layouts % 3 == 0);
    ++layouts;
  }
  program.check();
}

TEST(Matrix, TilesMoveThroughSharedMemory) {
  // Element (row, column) is 8 * row + column, for 32 rows that lie in memory in reverse.
  const Element word{"u16", 16};
  const auto plain = [](unsigned lane, unsigned i) {
    return 64 * (i / 2) + 8 * (lane / 4) + lane % 4 * 2 + i % 2;
  };
  const auto transposed = [](unsigned lane, unsigned i) {
    return 64 * (i / 2) + 8 * (lane % 4 * 2 + i % 2) + lane / 4;
  };
  WarpProgram program;
  program.body =
      ".shared .align 16 .b8 rows[512]; mov.u32 r0, rows+496; mad.lo.s32 r0, tid, -16, r0;"
      "cvt.u64.u32 rd1, r0; cvta.shared.u64 rd1, rd1;";
  const std::string ownRow =
      program.fragment(word, 8, [](unsigned lane, unsigned i) { return 8 * lane + i; });
  program.body += formatted("st.shared.v4.b32 [r0], {}; bar.warp.sync -1;", ownRow);
  program.add(formatted("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {}, [r0];",
                        program.fragment(word, 8, plain, true)));
  program.add(formatted("ldmatrix.sync.aligned.m8n8.x2.trans.b16 {}, [rd1];",
                        program.fragment(word, 4, transposed, true)));
  const auto bare = [](const std::string& list) { return list.substr(1, list.size() - 2); };
  const std::string tile = bare(program.fragment(word, 2, plain));
  program.add(formatted("movmatrix.sync.aligned.m8n8.trans.b16 {}, {};",
                        bare(program.fragment(word, 2, transposed, true)), tile));
  const std::string tiles = program.fragment(
      word, 8, [&](unsigned lane, unsigned i) { return 1000 + transposed(lane, i); });
  program.add(
      formatted("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [r0], {}; bar.warp.sync -1; "
                "ld.shared.v4.b32 {}, [r0];",
                tiles,
                program.fragment(
                    word, 8, [](unsigned lane, unsigned i) { return 1000 + 8 * lane + i; }, true)));
  program.check();
}

}  // namespace
}  // namespace anywarp::test
