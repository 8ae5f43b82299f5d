// A lane offers one register to each ds_bpermute. So where a bit moves from the registers to the
// lanes, the lanes that ask for its two values must find different lanes to ask: either those hold
// copies, or they differ in a bit that moves the other way. In the second case the two bits cross,
// and each round serves the lanes in which they are equal, or those in which they differ.
#include "compiler/amdgpu/matrix/relayout.h"

#include <map>

namespace anywarp::compiler::amdgpu {
namespace {

std::optional<unsigned> positionOf(int bit, llvm::ArrayRef<int> bits) {
  const auto* found = llvm::find(bits, bit);
  return bit == Layout::kCopies || found == bits.end()
             ? std::nullopt
             : std::optional<unsigned>(found - bits.begin());
}

uint32_t bitAt(uint32_t number, unsigned position) { return (number >> position) & 1; }

/// The positions of those that the layout does not have.
uint32_t lackingBits(llvm::ArrayRef<int> bits, const Layout& layout) {
  uint32_t lacking = 0;
  for (const auto [position, bit] : llvm::enumerate(bits)) {
    if (bit != Layout::kCopies && !positionOf(bit, layout.ofLane) &&
        !positionOf(bit, layout.ofRegister)) {
      lacking |= 1U << position;
    }
  }
  return lacking;
}

Expr laneHasAny(llvm::IRBuilderBase& ir, uint32_t bits, const Waves& waves) {
  return LaneMap(waves, [&](uint32_t lane) { return lane & bits; }).emit(ir) != 0;
}

/// A bit that leaves the registers for the lanes, and the bit of the source lane that chooses it.
struct Handover {
  unsigned fromRegister;
  unsigned toLane;
  std::optional<unsigned> fromLane;    // none: each value has a round of its own
  std::optional<unsigned> toRegister;  // if the two cross
};

class Relayout {
 public:
  Relayout(llvm::ArrayRef<Expr> registers, const Layout& from, const Layout& to, const Waves& waves)
      : registers_(registers), from_(from), to_(to), waves_(waves), ir_(registers[0].builder()) {
    llvm::SmallVector<unsigned> partners;  // the best last
    for (const bool copies : {false, true}) {
      for (const auto [position, bit] : llvm::enumerate(from.ofLane)) {
        if (copies ? bit == Layout::kCopies : positionOf(bit, to.ofRegister).has_value()) {
          partners.push_back(position);
        }
      }
    }
    for (const auto [position, bit] : llvm::enumerate(from.ofRegister)) {
      if (const auto toLane = positionOf(bit, to.ofLane)) {
        Handover& handover =
            handovers_.emplace_back(Handover{static_cast<unsigned>(position), *toLane});
        if (!partners.empty()) {
          handover.fromLane = partners.pop_back_val();
          handover.toRegister = positionOf(from.ofLane[*handover.fromLane], to.ofRegister);
        }
      }
    }
  }

  Exprs run() {
    const uint32_t beyond = lackingBits(to_.ofRegister, from_);
    Exprs results;
    for (uint32_t index = 0; index < 1U << to_.ofRegister.size(); ++index) {
      results.push_back(receive(index & ~beyond, 0, 0));
    }
    return zeroBeyond(results, from_, to_, waves_);
  }

 private:
  Expr laneHas(uint32_t bit) const { return laneHasAny(ir_, bit, waves_); }

  /// Chooses among the rounds, by the lane's own bits. `apart` has the registers' bits that no
  /// source lane chooses.
  Expr receive(uint32_t round, uint32_t apart, size_t next) {
    if (next == handovers_.size()) {
      return exchange(round, apart);
    }
    const Handover& handover = handovers_[next];
    const Expr usual = receive(round, apart, next + 1);
    if (handover.fromLane && !handover.toRegister) {
      return usual;
    }
    const Expr other = handover.toRegister
                           ? receive(round ^ (1U << *handover.toRegister), apart, next + 1)
                           : receive(round, apart | (1U << handover.fromRegister), next + 1);
    return select(laneHas(1U << handover.toLane), other, usual);
  }

  Expr exchange(uint32_t round, uint32_t apart) {
    Expr& result = rounds_[{round, apart}];
    if (result.get() != nullptr) {
      return result;
    }
    uint32_t index = apart;
    for (const auto [position, bit] : llvm::enumerate(from_.ofRegister)) {
      if (const auto stays = positionOf(bit, to_.ofRegister)) {
        index |= bitAt(round, *stays) << position;
      }
    }
    for (const Handover& handover : handovers_) {
      index |=
          handover.toRegister ? bitAt(round, *handover.toRegister) << handover.fromRegister : 0;
    }
    const LaneMap sources(waves_, [&](uint32_t lane) { return sourceOf(lane, round); });
    return result = readLanes(offer(index, 0), sources);
  }

  /// Chooses among the registers, by the offering lane's own bits.
  Expr offer(uint32_t index, size_t next) const {
    if (next == handovers_.size()) {
      return registers_[index].bits();
    }
    const Handover& handover = handovers_[next];
    const Expr usual = offer(index, next + 1);
    return handover.fromLane ? select(laneHas(1U << *handover.fromLane),
                                      offer(index ^ (1U << handover.fromRegister), next + 1), usual)
                             : usual;
  }

  uint32_t sourceOf(uint32_t lane, uint32_t round) const {
    uint32_t source = 0;
    for (const auto [position, bit] : llvm::enumerate(from_.ofLane)) {
      if (const auto inLane = positionOf(bit, to_.ofLane)) {
        source |= bitAt(lane, *inLane) << position;
      } else if (const auto inRegister = positionOf(bit, to_.ofRegister)) {
        source |= bitAt(round, *inRegister) << position;
      }
    }
    for (const Handover& handover : handovers_) {
      source ^= handover.fromLane ? bitAt(lane, handover.toLane) << *handover.fromLane : 0;
    }
    return source;
  }

  llvm::ArrayRef<Expr> registers_;
  const Layout& from_;
  const Layout& to_;
  const Waves& waves_;
  llvm::IRBuilderBase& ir_;
  llvm::SmallVector<Handover> handovers_;
  std::map<std::pair<uint32_t, uint32_t>, Expr> rounds_;
};

}  // namespace

Exprs zeroBeyond(Exprs registers, const Layout& from, const Layout& to, const Waves& waves) {
  const uint32_t lanes = lackingBits(to.ofLane, from);
  for (auto [index, value] : llvm::enumerate(registers)) {
    if ((index & lackingBits(to.ofRegister, from)) != 0) {
      value = value.like(0);
    } else if (lanes != 0) {
      value = select(laneHasAny(value.builder(), lanes, waves), 0, value);
    }
  }
  return registers;
}

Exprs relayout(llvm::ArrayRef<Expr> registers, const Layout& from, const Layout& to,
               const Waves& waves) {
  return Relayout(registers, from, to, waves).run();
}

}  // namespace anywarp::compiler::amdgpu
