#include "engines/random_kernel.h"

#include <array>
#include <cstdlib>
#include <numeric>
#include <random>
#include <sstream>

namespace anywarp::test {
namespace {

constexpr uint32_t kInputWords = 4096;
constexpr uint32_t kCounters = 64;       // the first output words, for atomics
constexpr uint32_t kWordsPerRegion = 4;  // for each thread
constexpr uint32_t kRegions = 6;         // each static store has its own; region 0 is the result
constexpr uint32_t kSharedWords = 512;
constexpr uint32_t kBlocks = 3;

constexpr std::array kBlockShapes =
    std::to_array<Dim3>({{32},      {64},       {128},     {256},   {1},        {20},    {75},
                         {32, 3},   {64, 2, 2}, {16, 4},   {16, 3}, {16, 2, 3}, {8, 8},  {8, 5},
                         {8, 4, 2}, {4, 16},    {2, 3, 4}, {1, 40}, {5, 7, 3},  {12, 8}, {48, 2}});

constexpr std::string_view kDescent = R"((.param .b32 value, .param .b64 cell) {
.local .align 4 .b8 own[16];
.reg .b32 %v, %w; .reg .b64 %c, %a; .reg .pred %p;
ld.param.b32 %v, [value];
ld.param.b64 %c, [cell];
ld.u32 %w, [%c];
mad.lo.u32 %w, %w, 5, %v;
st.u32 [%c], %w;
setp.lt.u32 %p, %v, 2;
@%p bra done;
st.local.u32 [own+4], %w;
mov.u64 %a, own;
cvta.local.u64 %a, %a;
add.u64 %a, %a, 4;
shr.u32 %v, %v, 1;
{ .param .b32 v; .param .b64 c; .param .b32 r;
st.param.b32 [v], %v; st.param.b64 [c], %a;
call (r), NEXT, (v, c);
ld.param.b32 %v, [r]; }
ld.local.u32 %w, [own+4];
xor.b32 %w, %w, %v;
done:
st.param.b32 [result], %w;
ret;
})";

/// `descend` calls itself, or else a function that ends at once.
std::string declarations(bool recursion) {
  constexpr std::string_view kLeaf =
      R"(.func (.param .b32 result) leaf(.param .b32 v, .param .b64 c) {
.reg .b32 %w; .reg .b64 %c; ld.param.b64 %c, [c]; ld.u32 %w, [%c]; st.param.b32 [result], %w; ret; })";
  std::string text = formatted("{}\n.func (.param .b32 result) descend{}", kLeaf, kDescent);
  constexpr std::string_view kCallee = "NEXT";
  return text.replace(text.find(kCallee), kCallee.size(), recursion ? "descend" : "leaf");
}

/// Which threads are known to run a statement together, apart from those that have exited.
enum class Together { Unknown, Warp, Block };

class Generator {
 public:
  Generator(uint64_t seed, KernelFeatures features) : random_(seed), features_(features) {}

  TestKernel generate() {
    TestKernel kernel{.grid = {kBlocks}, .block = kBlockShapes.at(below(kBlockShapes.size()))};
    threads_ = kernel.block.count();
    kernel.outputWords = kCounters + kRegions * regionWords();
    kernel.number = below(1000);
    for (uint32_t i = 0; i < kInputWords; ++i) {
      kernel.input.push_back(random_());
    }
    open();
    while (budget_ > 0) {
      statement(Together::Block, 0);
    }
    finish();
    kernel.ptx = kernelOpening(declarations(features_.recursion)) +
                 formatted(".reg .b32 %t<{0}>; .reg .b64 %d<{0}>; .reg .pred %p<{0}>;\n", names_) +
                 text_ + "}\n";
    return kernel;
  }

 private:
  using Name = std::string;

  struct Loop {
    Name next;
    Name end;
    Together together;
  };

  uint32_t below(uint64_t limit) { return random_() % limit; }
  uint32_t regionWords() const { return kWordsPerRegion * kBlocks * threads_; }
  Name fresh(const char* prefix) { return formatted("{}{}", prefix, names_++); }
  Name variable() { return formatted("%v{}", below(6)); }
  Name uniformVariable() { return formatted("%u{}", below(2)); }
  Name number(uint32_t limit) { return std::to_string(below(limit)); }
  Name pick(std::initializer_list<const char*> choices) {
    return choices.begin()[below(choices.size())];
  }

  template <typename... Arguments>
  void emit(std::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
    text_ += formatted(pattern, arguments...) + "\n";
  }

  /// Emits an instruction with a new destination. The braces fix the order of the random draws.
  Name op(const char* kind, std::initializer_list<Name> instruction) {
    const Name result = fresh(kind);
    text_ += *instruction.begin() + " " + result;
    for (const Name& operand : std::span(instruction).subspan(1)) {
      text_ += ", " + operand;
    }
    text_ += ";\n";
    return result;
  }

  void mix(const Name& value) { emit("mad.lo.u32 {0}, {0}, 33, {1};", variable(), value); }

  void open() {
    emit(".reg .b32 %v<6>, %u<2>;\n.shared .align 16 .b8 tile[{}];", 4 * kSharedWords);
    emit(".local .align 16 .b8 array[32];\n.local .align 4 .b8 escaping[4];");
    emit("mov.u32 %u0, %number;\nadd.u32 %u1, %block, {};", below(64));
    for (int i = 0; i < 6; ++i) {
      emit("mov.u32 %v{}, {};", i,
           pick({"%x", "%y", "%thread", "%global", "%lane", "%number", "7"}));
    }
    emit("st.local.v4.u32 [array], {{%v0, %v1, %v2, %v3}};\nst.local.u32 [escaping], %v0;");
    emit("st.local.v4.u32 [array+16], {{%v4, %v5, %x, %number}};");
    emit("st.shared.u32 [{}], %global;\nbar.sync 0;", sharedAddress("%thread"));
  }

  void finish() {
    Name hash = op("%t", {"add.u32", "%u0", "%u1"});
    for (int i = 0; i < 6; ++i) {
      hash = op("%t", {"mad.lo.u32", hash, "1000003", formatted("%v{}", i)});
    }
    emit("st.global.u32 [{}+{}], {};\nret;", op("%d", {"mad.wide.u32", "%global", "4", "%out"}),
         4 * kCounters, hash);
  }

  Name sharedAddress(const Name& word) {
    return op("%t", {"mad.lo.u32", word, "4", op("%t", {"mov.u32", "tile"})});
  }

  Name leaf(Together together) {
    switch (below(together == Together::Unknown ? 5 : 2)) {
      case 0:
        return uniformVariable();
      case 1:
        return together == Together::Block ? pick({"%block", "%width", "%number"})
                                           : op("%t", {"shr.u32", "%thread", "5"});
      case 2:
        return variable();
      default:
        return pick({"%x", "%x", "%y", "%z", "%lane", "%thread", "%global"});
    }
  }

  /// A value that is equal in all threads that are `together`. Most have a pattern across lanes.
  Name expression(Together together, int depth = 2) {
    if (depth == 0 || below(5) == 0) {
      return leaf(together);
    }
    const Name left = expression(together, depth - 1);
    switch (below(9)) {
      case 0:
        return op("%t", {pick({"shl.b32", "shr.u32", "shr.s32"}), left, number(7)});
      case 1:
        return op("%t", {pick({"and.b32", "or.b32", "xor.b32"}), left,
                         pick({"1", "7", "15", "16", "31", "33", "-1", "-16", "-32"})});
      case 2:
        return op("%t", {pick({"div.u32", "rem.u32", "div.s32", "rem.s32"}), left,
                         below(2) ? pick({"3", "8", "32"}) : positive(together)});
      case 3:
      case 4:
        return op("%t", {pick({"add.u32", "sub.u32", "mul.lo.u32"}), left,
                         pick({"1", "2", "3", "4", "5", "16", "32", "33", "2147483640"})});
      default:
        return op("%t", {pick({"add.u32", "add.u32", "sub.u32", "mul.lo.u32", "and.b32", "or.b32",
                               "xor.b32", "min.s32", "max.u32"}),
                         left, expression(together, depth - 1)});
    }
  }

  Name positive(Together together) {
    return op("%t", {"add.u32", op("%t", {"and.b32", leaf(together), "31"}), "1"});
  }

  Name condition(Together together) {
    const Name value = expression(together, 1);
    const Name test =
        pick({"setp.lt.u32", "setp.ge.s32", "setp.gt.u32", "setp.eq.u32", "setp.ne.u32"});
    switch (below(4)) {
      case 0:
        return op("%p", {test, value, expression(together, 1)});
      case 1:
        return op("%p", {test, value, pick({"0", "3", "16", "31", "32", "40", "64"})});
      default:
        return op("%p", {test, op("%t", {"and.b32", value, pick({"1", "3", "7"})}), number(3)});
    }
  }

  /// What a nested statement can count on: as much as its parent, or less.
  Together narrowed(Together together) {
    return below(2) ? together : static_cast<Together>(below(static_cast<int>(together) + 1));
  }

  void body(Together together, int depth) {
    for (uint32_t count = 1 + below(3); count > 0 && budget_ > 0; --count) {
      statement(together, depth);
    }
  }

  void statement(Together together, int depth) {
    --budget_;
    const uint32_t kind = below(depth < 4 ? 20 : 13);
    if (kind < 5) {
      return kind == 0 ? widen() : assign(together);
    }
    if (kind < 9) {
      constexpr std::array kAccesses{&Generator::loadGlobal,  &Generator::loadGlobal,
                                     &Generator::storeGlobal, &Generator::useLocal,
                                     &Generator::update,      &Generator::call};
      return (this->*kAccesses.at(below(kAccesses.size())))();
    }
    if (kind < 11) {
      return communicate(together);
    }
    if (kind < 13) {
      return leave(together);
    }
    if (kind < 16) {
      return branch(narrowed(together), depth + 1);
    }
    return kind < 19 ? loop(narrowed(together), depth + 1) : tangle(narrowed(together), depth + 1);
  }

  void assign(Together together) {
    if (together == Together::Block && below(3) == 0) {
      const Name value = expression(together);
      emit("add.u32 {0}, {0}, {1};", uniformVariable(), value);
    } else if (const Name value = expression(Together::Unknown); below(3) == 0) {
      mix(value);
    } else {
      const Name old = variable();
      emit("{} {}, {};", below(2) ? "mov.u32" : "add.u32 " + old + ",", old, value);
    }
  }

  /// 64-bit arithmetic on lanes that may lie on both sides of the point where 32 bits wrap.
  void widen() {
    const Name wide = op("%d", {pick({"mad.wide.u32", "mad.wide.s32"}),
                                expression(Together::Unknown), pick({"1", "4", "-12"}), "5"});
    mix(op("%t", {"cvt.u32.u64", op("%d", {"shr.u64", wide, number(36)})}));
  }

  void loadGlobal() {
    const Name index = expression(Together::Unknown);
    const uint32_t bytes = 1U << below(5);
    // Half of the time, the index is in range only once it has wrapped round to near 2^32.
    const uint32_t first = below(2) ? 0 : -below(20);
    const Name inRange =
        op("%p", {"setp.lt.u32", op("%t", {"sub.u32", index, std::to_string(first)}),
                  std::to_string(first == 0 ? 4 * kInputWords / bytes : -first)});
    const Name base = op("%d", {"sub.u64", "%in", std::to_string(uint64_t{first} * bytes)});
    const Name address =
        op("%d", {first == 0 ? pick({"mad.wide.u32", "mad.wide.s32"}) : "mad.wide.u32", index,
                  std::to_string(bytes), base});
    const std::array parts{op("%t", {"mov.u32", "0"}), op("%t", {"mov.u32", "1"}), fresh("%t"),
                           variable()};
    const auto [type, operand] = vectorOf(bytes, parts);
    emit("@{} ld.global{} {}, [{}];", inRange, type, operand, address);
    mix(op("%t", {"xor.b32", parts[0], parts[1]}));
  }

  /// The type and the operand of an access of that size, which has one, two or four elements.
  std::pair<Name, Name> vectorOf(uint32_t bytes, const std::array<Name, 4>& parts) {
    const uint32_t count = std::clamp(1U << below(3), std::max(bytes / 4, 1U), bytes);
    const Name type = formatted(".u{}", 8 * bytes / count);
    if (count == 1) {
      return {type, parts[0]};
    }
    const Name rest = count == 4 ? formatted(", {}, {}", parts[2], parts[3]) : "";
    return {formatted(".v{}{}", count, type), formatted("{{{}, {}{}}}", parts[0], parts[1], rest)};
  }

  /// A different one for each thread: in order, reversed or scattered.
  Name ownSlot() {
    constexpr const char* kPrimeAboveAnyCount = "7919";
    const uint32_t count = kBlocks * threads_;
    switch (below(4)) {
      case 0:
        return op("%t", {"sub.u32", std::to_string(count - 1), "%global"});
      case 1:
        return op("%t", {"rem.u32", op("%t", {"mul.lo.u32", "%global", kPrimeAboveAnyCount}),
                         std::to_string(count)});
      default:
        return "%global";
    }
  }

  void storeGlobal() {
    if (regions_ == kRegions) {
      return;
    }
    const uint32_t bytes = 1U << below(5);
    const uint32_t stride = std::max(bytes, 1U << below(5));
    const Name address =
        formatted("[{}+{}]", op("%d", {"mad.wide.s32", ownSlot(), std::to_string(stride), "%out"}),
                  4 * (kCounters + regions_++ * regionWords()));
    const auto [type, operand] = vectorOf(bytes, {variable(), "%v1", "%v2", "%x"});
    emit("st.global{} {}, {};", type, address, operand);
  }

  void useLocal() {
    const uint32_t bytes = 1U << below(3);
    const Name index = op("%t", {"and.b32", expression(narrowed(Together::Block), 1),
                                 std::to_string(32 / bytes - 1)});
    const Name address =
        op("%d", {"mad.wide.u32", index, std::to_string(bytes), op("%d", {"mov.u64", "array"})});
    if (below(2)) {
      emit("st.local.u{} [{}], {};", 8 * bytes, address, variable());
    } else {
      mix(op("%t", {formatted("ld.local.u{}", 8 * bytes), "[" + address + "]"}));
    }
  }

  void update() {
    const Name counter = op("%t", {"and.b32", expression(narrowed(Together::Block), 1), "31"});
    const Name address = op("%d", {"mad.wide.u32", counter, "4", "%out"});
    const bool adds = below(2);
    emit("red.global.{} [{}+{}], {};", adds ? "add.u32" : "max.u32", address, adds ? 0 : 128,
         variable());
  }

  void call() {
    const Name value = op("%t", {"and.b32", expression(Together::Unknown, 1), "15"});
    const Name cell = op("%d", {"cvta.local.u64", op("%d", {"mov.u64", "escaping"})});
    emit(
        "{{ .param .b32 v; .param .b64 c; .param .b32 r;\nst.param.b32 [v], {}; st.param.b64 [c], "
        "{};",
        value, cell);
    emit("call (r), descend, (v, c);\nld.param.b32 {}, [r]; }}", variable());
  }

  Name ballot(const Name& predicate, const Name& members) {
    return op("%t", {"vote.sync.ballot.b32", predicate, members});
  }

  Name firstLane() { return op("%t", {"and.b32", "%lane", std::to_string(-features_.warpWidth)}); }

  Name wholeWarp() {
    return features_.warpWidth == 32
               ? "0xffffffff"
               : op("%t",
                    {"shl.b32", std::to_string((1U << features_.warpWidth) - 1), firstLane()});
  }

  void communicate(Together together) {
    if (together == Together::Unknown) {
      return assign(together);
    }
    if (together == Together::Block && below(2)) {
      return exchangeThroughShared();
    }
    if (below(3)) {
      return warpOperation(wholeWarp());
    }
    const Name joins = condition(Together::Unknown);
    const Name members = ballot(joins, wholeWarp());
    const Name end = fresh("L");
    emit("@!{} bra {};", joins, end);
    warpOperation(members);
    emit("{}:", end);
  }

  void warpOperation(const Name& members) {
    switch (below(6)) {
      case 0:
        return mix(ballot(condition(Together::Unknown), members));
      case 1:
        return mix(op("%t", {"match.any.sync.b32", expression(Together::Unknown, 1), members}));
      case 2:
        return mix(
            op("%t", {pick({"redux.sync.add.u32", "redux.sync.min.s32", "redux.sync.xor.b32"}),
                      variable(), members}));
      default:
        break;
    }
    // What a lane that takes no part gives is undefined, so the value is used only if it does.
    const Name present = ballot(op("%p", {"setp.eq.u32", "%x", "%x"}), members);
    const Name within = op("%t", {"and.b32",
                                  below(2) ? op("%t", {"xor.b32", "%lane", number(32)})
                                           : expression(Together::Unknown, 1),
                                  std::to_string(features_.warpWidth - 1)});
    const Name source = op("%t", {"or.b32", within, firstLane()});
    const Name value = op("%t", {"shfl.sync.idx.b32", variable(), source, "31", members});
    const Name bit = op("%t", {"and.b32", op("%t", {"shr.u32", present, source}), "1"});
    mix(op("%t", {"selp.u32", value, "0", op("%p", {"setp.ne.u32", bit, "0"})}));
  }

  void exchangeThroughShared() {
    const Name own = sharedAddress("%thread");
    emit("st.shared.u32 [{}], {};", own, variable());
    emit("{} 0;", pick({"bar.sync", "barrier.sync"}));
    const Name word = expression(Together::Unknown);
    const Name written = op("%p", {"setp.lt.u32", word, "%threads"});
    const Name address = sharedAddress(word);
    emit("@{} ld.shared.u{} {}, [{}];", written, pick({"32", "32", "8"}), variable(), address);
    if (below(8)) {
      emit("bar.sync 0;");
    } else {
      mix(op("%t", {"bar.red.popc.u32", "0", condition(Together::Unknown)}));
    }
  }

  /// Exits, or breaks or continues any enclosing loop whose threads stay as together as it needs.
  void leave(Together together) {
    const size_t first = loops_.empty() ? 0 : below(loops_.size());
    if (!loops_.empty() && below(4) && loops_[first].together <= together) {
      const Name leaves = condition(loops_[first].together);
      emit("@{} bra {};", leaves, below(2) ? loops_[first].end : loops_[first].next);
      return;
    }
    const Name stays =
        op("%p",
           {"setp.ne.u32", op("%t", {"and.b32", expression(Together::Unknown), "15"}), number(16)});
    const Name end = fresh("L");
    emit("@{} bra {};", stays, end);
    finish();
    emit("{}:", end);
  }

  void branch(Together together, int depth) {
    const std::array labels{fresh("L"), fresh("L")};
    emit("@{} bra {};", condition(together), labels[0]);
    body(together, depth);
    emit("bra {};\n{}:", labels[1], labels[0]);
    // The analysis may not see that the arms are taken by whole warps, and would then fall back.
    if (below(2)) {
      body(Together::Unknown, depth);
    }
    emit("{}:", labels[1]);
  }

  void loop(Together together, int depth) {
    const Name top = fresh("L");
    const Name left = op("%t", {"and.b32", expression(together, 1), "3"});
    loops_.push_back({fresh("L"), fresh("L"), together});
    const Loop labels = loops_.back();
    const bool testsFirst = below(2);
    emit("{}:", top);
    if (testsFirst) {
      emit("@{} bra {};", op("%p", {"setp.le.s32", left, "0"}), labels.end);
    }
    body(together, depth);
    emit("{0}:\nsub.u32 {1}, {1}, 1;", labels.next, left);
    emit("{}bra {};", testsFirst ? "" : "@" + op("%p", {"setp.ge.s32", left, "0"}) + " ", top);
    emit("{}:", labels.end);
    loops_.pop_back();
  }

  /// Blocks that jump to each other at random, with several ways into a cycle.
  void tangle(Together together, int depth) {
    const std::array labels{fresh("L"), fresh("L"), fresh("L"), fresh("L")};
    const Name fuel = op("%t", {"mov.u32", "5"});
    emit("@{} bra {};", condition(together), labels[1]);
    for (const Name& label : std::span(labels).first(3)) {
      emit("{}:", label);
      statement(Together::Unknown, depth + 1);
      emit("sub.u32 {0}, {0}, 1;", fuel);
      const Name jumps =
          op("%p", {"and.pred", condition(together), op("%p", {"setp.gt.s32", fuel, "0"})});
      emit("@{} bra {};", jumps, labels.at(below(labels.size())));
    }
    emit("{}:", labels.back());
  }

  std::mt19937_64 random_;
  KernelFeatures features_;
  std::string text_;
  uint32_t names_ = 0;
  uint32_t threads_ = 0;
  uint32_t regions_ = 1;
  int budget_ = 20;
  std::vector<Loop> loops_;
};

}  // namespace

TestKernel randomKernel(uint64_t seed, KernelFeatures features) {
  return Generator(seed, features).generate();
}

std::vector<uint64_t> randomSeeds(uint64_t usualCount) {
  uint64_t first = 0;
  uint64_t count = usualCount;
  if (const char* text = std::getenv("RANDOM_KERNELS")) {
    char comma = 0;
    std::istringstream(text) >> first >> comma >> count;
  }
  std::vector<uint64_t> seeds(count);
  std::iota(seeds.begin(), seeds.end(), first);
  return seeds;
}

}  // namespace anywarp::test
