// Operations across a warp's lanes (ISA 9.7.9.5, 9.7.9.6, and 9.7.13.8 to 9.7.13.14).
#include "compiler/ir/numeric/formats.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

/// The forms without .sync, from before sm_70, take the lanes that happen to be active.
Expr readMembers(Site& site, size_t index) {
  return site.take("sync") ? site.read(index, Type::B32)
                           : emit(site.builder(), Intrinsic::ActiveMask);
}

Expr ballot(Expr members, Expr predicate) {
  return emit(members.builder(), Intrinsic::Ballot, {members, predicate});
}

Expr liveMembers(Expr members) { return ballot(members, integer(members.builder(), 1, 1)); }

void lowerShuffle(Site& site) {
  const std::string_view mode = site.expectAny({"up", "down", "bfly", "idx"});
  const Expr value = site.read(1, site.type({Type::B32}));
  const Expr b = site.read(2, Type::B32) & 31;
  const Expr c = site.read(3, Type::B32);
  const Expr lane = emit(site.builder(), Intrinsic::Lane);
  const Expr segment = c.field(8, 5);
  const Expr first = lane & segment;
  const Expr bound = first | (c & 31 & ~segment);
  Expr source;
  if (mode == "idx") {
    source = first | (b & ~segment);
  } else if (mode == "bfly") {
    source = lane ^ b;
  } else {
    source = mode == "up" ? lane - b : lane + b;
  }
  // Where the clamp is the segment's last lane, an index is always in range.
  const bool unclamped = mode == "idx" && ((c | segment) & 31).constant() == 31;
  const Expr compared = mode == "up" ? source >= bound : source <= bound;
  const Expr inRange = unclamped ? site.constant(1, 1) : compared;
  const Expr result = emit(site.builder(), Intrinsic::Shuffle,
                           {readMembers(site, 4), value, select(inRange, source, lane)});
  site.writePair(0, result, [&] { return inRange; });
}

void lowerVote(Site& site) {
  const std::string_view mode = site.expectAny({"all", "any", "uni", "ballot"});
  site.type({mode == "ballot" ? Type::B32 : Type::Pred});
  const Expr predicate = site.read(1, Type::Pred);
  const Expr members = readMembers(site, 2);
  const Expr votes = ballot(members, mode == "all" ? ~predicate : predicate);
  if (mode == "ballot") {
    site.write(0, votes);
  } else if (mode == "uni") {
    const Expr none = votes == 0;
    site.write(0, none | (votes == liveMembers(members)));
  } else {
    site.write(0, mode == "all" ? votes == 0 : votes != 0);
  }
}

void lowerMatch(Site& site) {
  const Expr value = site.read(1, site.type({Type::B32, Type::B64})).resized(64);
  const Expr members = readMembers(site, 2);
  const Expr matching = emit(site.builder(), Intrinsic::MatchAny, {members, value});
  if (site.expectAny({"any", "all"}) == "any") {
    site.write(0, matching);
    return;
  }
  const Expr all = matching == liveMembers(members);
  site.writePair(0, select(all, matching, 0), [&] { return all; });
}

struct Reduction {
  std::string_view name;
  Intrinsic ofUnsigned;
  Intrinsic ofSigned;
};

constexpr std::array kReductions = std::to_array<Reduction>({
    {"add", Intrinsic::ReduceAdd, Intrinsic::ReduceAdd},
    {"min", Intrinsic::ReduceMinUnsigned, Intrinsic::ReduceMinSigned},
    {"max", Intrinsic::ReduceMaxUnsigned, Intrinsic::ReduceMaxSigned},
    {"and", Intrinsic::ReduceAnd, Intrinsic::ReduceAnd},
    {"or", Intrinsic::ReduceOr, Intrinsic::ReduceOr},
    {"xor", Intrinsic::ReduceXor, Intrinsic::ReduceXor},
});

/// Maps a float's bits to a signed integer of the same order, and back.
Expr orderedKey(Expr bits) { return bits ^ (shiftRight(bits, 31, true) >> 1); }

/// A NaN gets the key that always wins if it is to propagate, and otherwise always loses.
Expr reduceFloats(Site& site, Expr members, Expr value) {
  const bool takesLeast = site.expectAny({"min", "max"}) == "min";
  const Expr key = orderedKey((site.take("abs") ? magnitude(value) : value).bits());
  const int32_t nanKey = takesLeast == site.take("NaN") ? INT32_MIN : INT32_MAX;
  const Expr best =
      emit(site.builder(), takesLeast ? Intrinsic::ReduceMinSigned : Intrinsic::ReduceMaxSigned,
           {members, select(isNan(value), nanKey, key)});
  return canonicalNanIf(best == nanKey, orderedKey(best));
}

void lowerReduce(Site& site) {
  const Type type = site.type({Type::U32, Type::S32, Type::B32, Type::F32});
  const Expr value = site.read(1, type);
  const Expr members = readMembers(site, 2);
  if (type == Type::F32) {
    site.write(0, reduceFloats(site, members, value));
    return;
  }
  const Reduction& reduction = site.expectRow(kReductions, "an operation");
  site.write(0, emit(site.builder(), type == Type::S32 ? reduction.ofSigned : reduction.ofUnsigned,
                     {members, value}));
}

void lowerElect(Site& site) {
  const Expr leader = trailingZeros(liveMembers(readMembers(site, 1)));
  site.writePair(0, leader, [&] { return leader == emit(site.builder(), Intrinsic::Lane); });
}

void lowerActiveMask(Site& site) {
  site.type({Type::B32});
  site.write(0, emit(site.builder(), Intrinsic::ActiveMask));
}

constexpr std::array kWarpForms = std::to_array<InstructionForm>({
    {"shfl", lowerShuffle, Guarding::Branch},
    {"vote", lowerVote, Guarding::Branch},
    {"match", lowerMatch, Guarding::Branch},
    {"redux", lowerReduce, Guarding::Branch},
    {"elect", lowerElect, Guarding::Branch},
    {"activemask", lowerActiveMask, Guarding::Branch},
});

}  // namespace

Family warpInstructions() { return kWarpForms; }

}  // namespace anywarp::compiler::lowering
