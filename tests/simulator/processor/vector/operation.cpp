#include "vector/operation.h"

#include <cfenv>

namespace simulator {
namespace {

using Wide = std::array<Lanes, 2>;

constexpr uint32_t kUsualModeBits = 0xff | mode::kIndexRegisters;
constexpr uint32_t kUsualMode = 0xf0;  // to the nearest, and with subnormals
constexpr uint16_t kUnusualTraits = kFlushes | kIndexedSource | kIndexedResult;

template <class Body>
void forLanes(unsigned lanes, Body body) {
  __builtin_assume(lanes % 32 == 0 && lanes != 0);
#pragma clang loop vectorize(assume_safety) interleave(disable) unroll(disable)
  for (unsigned lane = 0; lane < lanes; ++lane) {
    body(lane);
  }
}

/// Eight lanes.
using Octet = int32_t __attribute__((ext_vector_type(8), may_alias));

Octet* octetsOf(Lanes& lanes) { return reinterpret_cast<Octet*>(lanes.data()); }

/// Calls body(the octet's number, all ones in each of its lanes that the mask has).
template <class Body>
void forOctets(uint64_t mask, unsigned lanes, Body body) {
  // Were they computed, a merge would become a masked store, which is slow on some hosts.
  alignas(Octet) static constexpr auto kMasks = [] {
    std::array<int32_t, 256 * 8> masks{};
    for (unsigned i = 0; i < masks.size(); ++i) {
      masks[i] = -static_cast<int32_t>(bitField(i / 8, i % 8, 1));
    }
    return masks;
  }();
  for (unsigned i = 0; i < lanes / 8; ++i, mask >>= 8) {
    body(i, reinterpret_cast<const Octet*>(kMasks.data())[mask % 256]);
  }
}

uint64_t gatherFlags(const Lanes& flags, unsigned lanes) {
  uint64_t mask = 0;
  for (unsigned first = 0; first < lanes; first += 32) {
    using Words = int32_t __attribute__((ext_vector_type(32)));
    using Bits = bool __attribute__((ext_vector_type(32)));
    Words words;
    std::memcpy(&words, &flags[first], sizeof words);
    const Bits bits = __builtin_convertvector((words << 31) < 0, Bits);
    mask |= uint64_t{__builtin_bit_cast(uint32_t, bits)} << first;
  }
  return mask;
}

/// The mode's two bits for this type, of rounding or of subnormals.
unsigned modeOf(uint32_t modes, unsigned field, Type type) {
  return bitField(modes, field + (type == Type::F32 ? 0 : 2), 2);
}

bool flushes(const Form& form, uint32_t modes, Type type, bool isResult) {
  if (!isFloat(type) || (form.traits & kKeepsSubnormals) != 0) {
    return false;
  }
  return (form.traits & kFlushes) != 0 ||
         (modeOf(modes, mode::kSubnormal, type) & (isResult ? 2 : 1)) == 0;
}

/// Replaces each value of a float type with change(bits, the type's tag).
template <class Change>
void changeFloats(Type type, Lanes* values, unsigned lanes, Change change) {
  const auto changeAs = [&]<class T>(T tag) {
    forLanes(lanes, [&](unsigned lane) {
      T::Bits::store(values, lane, change(T::Bits::load({}, values, lane), tag));
    });
  };
  switch (type) {
    case Type::F16:
      return changeAs(as::F16());
    case Type::BF16:
      return changeAs(as::BF16());
    case Type::F32:
      return changeAs(as::F32());
    default:
      return changeAs(as::F64());
  }
}

void flushAll(Type type, Lanes* values, unsigned lanes) {
  changeFloats(type, values, lanes,
               []<class T>(auto bits, T) { return T::Bits::Format::flush(bits); });
}

void clampAll(Type type, Lanes* values, unsigned lanes, bool nanToZero) {
  changeFloats(type, values, lanes, [nanToZero]<class T, class Bits>(Bits bits, T) -> Bits {
    using Format = T::Bits::Format;
    if (Format::isNan(bits)) {
      return nanToZero ? 0 : bits;
    }
    return (bits & Format::kSign) != 0 ? 0 : std::min(bits, Format::kOne);
  });
}

template <class T>
void scaleAs(Lanes* values, unsigned lanes, float scale) {
  forLanes(lanes,
           [&](unsigned lane) { T::store(values, lane, T::load({}, values, lane) * scale); });
}

void scaleAll(Type type, Lanes* values, unsigned lanes, float scale) {
  if (type == Type::F32) {
    return scaleAs<as::F32>(values, lanes, scale);
  }
  (type == Type::F64 ? scaleAs<as::F64> : scaleAs<as::F16>)(values, lanes, scale);
}

uint32_t modified(uint32_t word, const Source& source) {
  const Field field = source.field;
  const uint32_t top = word << (32 - field.shift - field.bits);
  const uint32_t value =
      field.signExtends ? static_cast<int32_t>(top) >> (32 - field.bits) : top >> (32 - field.bits);
  return (value & ~source.clear) ^ source.flip;
}

/// These two fill `values`. The modifiers of a value of 64 bits concern its upper word.
[[gnu::always_inline]] inline void fetchScalar(const Wave& wave, const Source& source,
                                               Wide& values) {
  const uint64_t value = source.scalar(wave);
  if (source.type == Type::Flag) {
    forOctets(value, wave.lanes(), [&](unsigned i, Octet set) { octetsOf(values[0])[i] = -set; });
  } else if (bitsOf(source.type) == 64) {
    values[0].fill(value);
    values[1].fill(modified(value >> 32, source));
  } else {
    values[0].fill(modified(value, source));
  }
}

void fetchVector(unsigned lanes, const Source& given, const Lanes* vector, Wide& values) {
  const Source source = given;
  const bool wide = bitsOf(source.type) == 64;
  forLanes(lanes,
           [&](unsigned lane) { values[wide][lane] = modified(vector[wide][lane], source); });
  if (wide) {
    values[0] = vector[0];
  }
}

/// An operation between the reading of its sources and the writing of its result.
class Evaluation {
 public:
  Evaluation(Wave& wave, const Operation& operation)
      : wave_(wave), operation_(operation), written_(wave.exec()) {}

  /// If it is alone, it may compute straight into the registers.
  void compute(bool isAlone) {
    const Form& form = operation_.form;
    const bool usual =
        (wave_.mode & kUsualModeBits) == kUsualMode && (form.traits & kUnusualTraits) == 0;
    Batch batch;
    for (unsigned i = 0; i < operation_.sourceCount; ++i) {
      const Source& source = operation_.sources[i];
      batch.sources[i] = usual && source.asItIs ? &wave_.v[source.index] : prepare(i, usual);
    }
    const Destination& result = operation_.result;
    index_ = result.index;
    if (!usual && result.file == Destination::File::Vector) {
      index_ = indexed(result.index, form.result, kIndexedResult, 3);
    }
    inPlace_ = isAlone && result.file == Destination::File::Vector && result.field.bits == 32 &&
               written_ == wave_.allLanes;
    batch.result = inPlace_ ? &wave_.v[index_] : result_.data();
    batch.flags = &flags_;
    batch.lanes = wave_.lanes();
    batch.parameter = form.parameter;
    batch.mode = wave_.mode;
    batch.target = wave_.target;
    if (usual && !operation_.clamps && operation_.scale == 1) {
      form.kernel(batch);
    } else {
      computeWithModes(batch);
    }
  }

  void write() {
    const bool isScalar = operation_.result.file == Destination::File::Scalar;
    wave_.counts->otherFloatOperations +=
        operation_.floatOperations * (isScalar ? 1 : std::popcount(written_));
    if (operation_.form.givesFlag) {
      wave_.setMask(operation_.flagRegister, gatherFlags(flags_, wave_.lanes()) & written_);
    }
    if (!inPlace_) {
      writeResult();
    }
  }

 private:
  /// M0 moves the registers of v_movrel, and on gfx9 those that s_set_gpr_idx_on has chosen.
  unsigned indexed(unsigned index, Type type, Trait trait, unsigned position) const {
    const uint32_t m0 = wave_.s[kM0];
    const unsigned count = bitsOf(type) == 64 ? 2 : 1;
    if ((operation_.form.traits & trait) != 0) {
      return wave_.indexedVector(index, m0, count);
    }
    if ((wave_.mode & mode::kIndexRegisters) != 0 && bitField(m0, 12 + position, 1) != 0) {
      return wave_.indexedVector(index, m0 & 0xff, count);
    }
    return index;
  }

  const Lanes* prepare(unsigned position, bool usual) {
    const Source& source = operation_.sources[position];
    const unsigned lanes = wave_.lanes();
    const Lanes* vector = nullptr;
    Wide permuted;
    if (source.isVector) {
      vector = &wave_.v[usual ? source.index
                              : indexed(source.index, source.type, kIndexedSource, position)];
      const bool isFirst =
          position == 0 || (position == 2 && (operation_.form.traits & kPairs) != 0);
      if (operation_.permutation && isFirst) {
        for (unsigned word = 0; word * 32 < bitsOf(source.type); ++word) {
          written_ = operation_.permutation->apply(wave_, vector[word], permuted[word]);
        }
        vector = permuted.data();
      }
    }
    Wide& values = sources_[position];
    if (source.isVector) {
      fetchVector(lanes, source, vector, values);
    } else {
      fetchScalar(wave_, source, values);
    }
    if (!usual && flushes(operation_.form, wave_.mode, source.type, false)) {
      flushAll(source.type, values.data(), lanes);
    }
    if (source.widens) {
      forLanes(lanes, [&](unsigned lane) {
        as::F32::store(values.data(), lane, fromHalf(values[0][lane]));
      });
    }
    return values.data();
  }

  void computeWithModes(const Batch& batch) const {
    constexpr std::array kRoundings{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const Form& form = operation_.form;
    const bool rounds = isFloat(form.result) && (form.traits & kNearest) == 0;
    const unsigned rounding = rounds ? modeOf(wave_.mode, mode::kRound, form.result) : 0;
    const bool flushesResult = flushes(form, wave_.mode, form.result, true);
    const bool modern = wave_.target->generation >= Generation::Gfx11;
    if (rounding != 0) {
      std::fesetround(kRoundings[rounding]);
    }
    form.kernel(batch);
    // Before gfx11, omod is ignored unless the result is flushed and the mode is not IEEE's.
    const bool scales =
        operation_.scale != 1 && (modern || (flushesResult && (wave_.mode & mode::kIeee) == 0));
    if (scales) {
      scaleAll(form.result, batch.result, batch.lanes, operation_.scale);
    }
    if (rounding != 0) {
      std::fesetround(FE_TONEAREST);
    }
    if (flushesResult || scales) {
      flushAll(form.result, batch.result, batch.lanes);
    }
    if (operation_.clamps) {
      clampAll(
          form.result, batch.result, batch.lanes,
          (wave_.mode & mode::kClampNan) != 0 || wave_.target->generation == Generation::Gfx12);
    }
  }

  void writeResult() {
    switch (operation_.result.file) {
      case Destination::File::Vector:
        for (unsigned word = 0; word * 32 < bitsOf(operation_.form.result); ++word) {
          merge(result_[word], wave_.v[index_ + word]);
        }
        return;
      case Destination::File::Scalar:
        wave_.s[index_] = result_[0][0];
        return;
      case Destination::File::Scc:
        wave_.s[kScc] = result_[0][0];
        return;
      default:
        const uint64_t mask = gatherFlags(result_[0], wave_.lanes()) & written_;
        wave_.setMask(index_, mask);
        if (operation_.writesExec) {
          wave_.setMask(kExec, mask);
        }
    }
  }

  void merge(Lanes& values, Lanes& target) const {
    const Field field = operation_.result.field;
    const Octet* from = octetsOf(values);
    Octet* to = octetsOf(target);
    if (field.bits == 32) {
      return forOctets(written_, wave_.lanes(),
                       [&](unsigned i, Octet active) { to[i] ^= (to[i] ^ from[i]) & active; });
    }
    const auto own = static_cast<int32_t>(lowBits(field.bits) << field.shift);
    const int32_t replaced = operation_.result.keepsRest ? own : -1;
    const int32_t taken = field.signExtends ? -1 << field.shift : own;
    forOctets(written_, wave_.lanes(), [&](unsigned i, Octet active) {
      const Octet placed = from[i] << (32 - field.bits) >> (32 - field.bits) << field.shift;
      to[i] ^= (to[i] ^ (placed & taken)) & active & replaced;
    });
  }

  Wave& wave_;
  const Operation& operation_;
  uint64_t written_;
  unsigned index_ = 0;
  bool inPlace_ = false;
  std::array<Wide, kMostSources> sources_;
  Wide result_;
  Lanes flags_;
};

[[gnu::noinline]] void evaluate(Wave& wave, const Operation& operation) {
  Evaluation evaluation(wave, operation);
  evaluation.compute(true);
  evaluation.write();
}

/// The short way for most that runs: whole registers and constants in, a whole register out, with
/// all lanes active and the usual mode.
class PlainOperation {
 public:
  static bool suits(const Operation& operation) {
    const auto isPlain = [](const Source& source) {
      return source.asItIs || (!source.isVector && !source.widens);
    };
    return operation.result.file == Destination::File::Vector &&
           operation.result.field.bits == 32 && !operation.clamps && operation.scale == 1 &&
           !operation.permutation && (operation.form.traits & kUnusualTraits) == 0 &&
           std::ranges::all_of(std::span(operation.sources).first(operation.sourceCount), isPlain);
  }

  explicit PlainOperation(const Operation& operation) : operation_(operation) {}

  void operator()(Wave& wave) const {
    if (wave.exec() != wave.allLanes || (wave.mode & kUsualModeBits) != kUsualMode) {
      return evaluate(wave, operation_);
    }
    const Form& form = operation_.form;
    std::array<Wide, kMostSources> scalars;
    Lanes flags;
    Batch batch;
    for (unsigned i = 0; i < operation_.sourceCount; ++i) {
      const Source& source = operation_.sources[i];
      if (source.isVector) {
        batch.sources[i] = &wave.v[source.index];
      } else {
        fetchScalar(wave, source, scalars[i]);
        batch.sources[i] = scalars[i].data();
      }
    }
    batch.result = &wave.v[operation_.result.index];
    batch.flags = &flags;
    batch.lanes = wave.lanes();
    batch.parameter = form.parameter;
    batch.mode = wave.mode;
    batch.target = wave.target;
    form.kernel(batch);
    wave.counts->otherFloatOperations += operation_.floatOperations * batch.lanes;
    if (form.givesFlag) {
      wave.setMask(operation_.flagRegister, gatherFlags(flags, batch.lanes));
    }
  }

 private:
  Operation operation_;
};

}  // namespace

Decoded vectorInstruction(const Operation& operation) {
  if (PlainOperation::suits(operation)) {
    return instruction(PlainOperation(operation));
  }
  return instruction([operation](Wave& wave) { evaluate(wave, operation); });
}

Decoded vectorInstruction(const Operation& first, const Operation& second) {
  return instruction([first, second](Wave& wave) {
    Evaluation one(wave, first);
    Evaluation other(wave, second);
    one.compute(false);
    other.compute(true);
    one.write();
    other.write();
  });
}

}  // namespace simulator
