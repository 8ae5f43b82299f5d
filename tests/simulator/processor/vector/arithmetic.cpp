// Decodes vector arithmetic in all its encodings, from a row of forms.h and the statement.
#include "decode/families.h"
#include "machine/fault.h"
#include "vector/operation.h"

namespace simulator {
namespace {

std::optional<Field> takeSdwaField(Statement& statement, std::string_view modifier) {
  std::optional<std::string_view> text = statement.text(modifier);
  if (!text) {
    return std::nullopt;
  }
  if (*text == "DWORD") {
    return Field();
  }
  const uint8_t bits = text->starts_with("BYTE_") ? 8 : 16;
  text->remove_prefix(text->find('_') + 1);
  return Field{static_cast<uint8_t>(bits * skipNumber(*text).value_or(0)), bits};
}

Field byteField(int64_t byte) { return {static_cast<uint8_t>(8 * byte), 8}; }

Source sourceOf(const Operand& operand, Type type, Field field = {}) {
  Source source{.type = type, .isVector = operand.isVector(), .field = field};
  if (source.isVector && type != Type::Flag) {
    source.index = operand.index;
  } else {
    source.scalar = ScalarSource(operand, type);
  }
  const uint32_t sign = bitsOf(type) == 16 ? 0x8000 : 0x80000000;
  source.clear = operand.absolute ? sign : 0;
  source.flip = operand.negate ? sign : 0;
  source.field.signExtends = operand.signExtend;
  return source;
}

/// One half of a packed operand: 16 bits, or one register of two.
Source packedSource(Operand operand, Type type, bool high, bool negated) {
  operand.negate = negated;
  if (bitsOf(type) == 16) {
    return sourceOf(operand, type, Field::half(high));
  }
  operand.index += high;
  operand.count = 1;
  if (high && !operand.isVector() && !operand.isScalar()) {
    const bool negative = operand.form == Operand::Form::Integer && operand.integer < 0;
    operand = {.form = Operand::Form::Integer, .negate = negated, .integer = negative ? -1 : 0};
  }
  return sourceOf(operand, type);
}

/// The modifiers of VOP3P, with a bit for each source.
struct Packing {
  std::array<unsigned, 2> high;
  std::array<unsigned, 2> negated;

  explicit Packing(Statement& statement)
      : high{statement.bits("op_sel"), statement.bits("op_sel_hi", 7)},
        negated{statement.bits("neg_lo"), statement.bits("neg_hi")} {}

  Source source(const Operand& operand, Type type, unsigned position, unsigned half) const {
    return packedSource(operand, type, bitField(high[half], position, 1) != 0,
                        bitField(negated[half], position, 1) != 0);
  }
};

/// How many sums and products a row of floats has.
uint8_t floatOperationsOf(std::string_view name) {
  constexpr auto kOperations = std::to_array<std::pair<std::string_view, uint8_t>>(
      {{"_dot2", 4}, {"_fma", 2}, {"_mad", 2}, {"_mac", 2}, {"_add", 1}, {"_sub", 1}, {"_mul", 1}});
  for (const auto& [part, count] : kOperations) {
    if (name.find(part) != std::string_view::npos) {
      return count;
    }
  }
  return 0;
}

class OperationDecoder {
 public:
  /// Gives nothing if no row has this name.
  static std::optional<OperationDecoder> of(Statement& statement) {
    std::string name(statement.name());
    const bool writesExec = name.starts_with("v_cmpx_");
    if (writesExec) {
      name.erase(5, 1);
    } else if (name.starts_with("v_dual_")) {
      name.erase(2, 5);
    }
    const Form* form = findForm(name);
    if (form == nullptr) {
      return std::nullopt;
    }
    Operation operation{.writesExec = writesExec};
    if (statement.flag("clamp") && form->result != Type::Flag) {
      operation.clamps = isFloat(form->result);
      form = operation.clamps ? form : findForm(name.append(kClamped));
    }
    if (form == nullptr) {
      unknown("clamp is not simulated here");
    }
    operation.form = *form;
    operation.floatOperations = isFloat(form->result) ? floatOperationsOf(name) : 0;
    return OperationDecoder(statement, operation);
  }

  bool isPacked() const { return has(kPacked); }

  Operation whole() {
    if (has(kPairs)) {
      takePairs();
    } else if (has(kMixed)) {
      takeMixed();
    } else {
      takePlain();
    }
    return finished();
  }

  Operation half(unsigned half) {
    const Packing packing(statement_);
    const Form& form = operation_.form;
    for (unsigned i = 0; i < operation_.sourceCount; ++i) {
      operation_.sources[i] = packing.source(operand(i), form.sources[i], i, half);
    }
    Operation operation = finished();
    if (bitsOf(form.result) == 16) {
      operation.result.field = Field::half(half != 0);
      operation.result.keepsRest = true;
    } else {
      operation.result.index += half;
      // v_pk_mov_b32 takes a half from each source, as op_sel alone says.
      if (!isFloat(form.result)) {
        operation.sources[0] = packing.source(operand(half), Type::B32, half, 0);
      }
    }
    return operation;
  }

 private:
  OperationDecoder(Statement& statement, const Operation& operation)
      : statement_(statement), operation_(operation) {
    const Form& form = operation_.form;
    operation_.sourceCount = kMostSources - std::ranges::count(form.sources, Type::None);
    operation_.permutation = Permutation::take(statement);
    operation_.scale = static_cast<float>(statement.number("mul").value_or(1)) /
                       static_cast<float>(statement.number("div").value_or(1));
    if (operation_.scale != 1 && !isFloat(form.result)) {
      unknown("omod is not simulated here");
    }
    takeDestinations();
    if (has(kSigns)) {
      operation_.form.parameter = statement.bits("neg_lo");
    }
    if (has(kPairs) && !statement.target().flushesProducts) {
      operation_.form.traits |= kKeepsSubnormals;
    }
  }

  bool has(Trait trait) const { return (operation_.form.traits & trait) != 0; }

  void takeDestinations() {
    using enum Destination::File;
    Destination& result = operation_.result;
    if (operation_.form.result != Type::Flag) {
      result.file = statement_[0].isVector() ? Vector : Scalar;
      result.index = result.file == Vector ? statement_.vector(0) : statement_.scalar(0);
      firstSource_ = 1;
    } else if (statement_.name().starts_with("s_")) {
      result.file = Scc;
    } else {
      firstSource_ = operation_.writesExec && statement_.target().isRdna() ? 0 : 1;
      result.file = Mask;
      result.index = firstSource_ == 0 ? kNull : statement_.scalar(0);
    }
    if (operation_.form.givesFlag) {
      operation_.flagRegister = statement_.scalar(firstSource_++);
    }
  }

  /// A source that the text leaves out is VCC, or the destination.
  Operand operand(unsigned position) {
    if (firstSource_ + position < statement_.size()) {
      return statement_[firstSource_ + position];
    }
    if (operation_.form.sources[position] != Type::Flag) {
      return statement_[0];
    }
    const unsigned count = statement_.allocation().lanes / 32;
    statement_.touch(Slots::scalars(kVcc, count));
    return {Operand::Form::Scalar, kVcc, count};
  }

  void takePlain() {
    const std::vector<unsigned> selected = statement_.list("op_sel");
    const std::optional<int64_t> byte = statement_.number("byte_sel");
    const Form& form = operation_.form;
    for (unsigned i = 0; i < operation_.sourceCount; ++i) {
      const Operand each = operand(i);
      const unsigned bits = bitsOf(form.sources[i]);
      const bool isDestination = firstSource_ + i >= statement_.size();
      const size_t slot = isDestination ? selected.size() - 1 : i;
      Field field;
      if (bits == 16 && each.high.value_or(slot < selected.size() && selected[slot] != 0)) {
        field = Field::half(true);
      } else if (bits == 8 && byte) {
        field = byteField(*byte);
      }
      if (i < 2) {
        field = takeSdwaField(statement_, i == 0 ? "src0_sel" : "src1_sel").value_or(field);
      }
      operation_.sources[i] = sourceOf(each, form.sources[i], field);
    }
    if (form.result == Type::B8) {
      const unsigned chosen = selected.size() == 4 ? selected[2] + 2 * selected[3] : 0;
      operation_.result.field = byteField(byte.value_or(chosen));
      operation_.result.keepsRest = true;
    } else {
      placeResult(!selected.empty() && selected.back() != 0);
    }
  }

  void takeMixed() {
    const unsigned high = statement_.bits("op_sel");
    const unsigned halves = statement_.bits("op_sel_hi");
    for (unsigned i = 0; i < operation_.sourceCount; ++i) {
      Source& source = operation_.sources[i];
      if (bitField(halves, i, 1) != 0) {
        source = sourceOf(operand(i), Type::F16, Field::half(bitField(high, i, 1) != 0));
        source.widens = true;
      } else {
        source = sourceOf(operand(i), Type::F32);
      }
    }
    placeResult(has(kHighResult));
  }

  /// The kernel takes both low halves, both high halves, and the addend.
  void takePairs() {
    const Form& form = operation_.form;
    Packing packing(statement_);
    const unsigned selected = packing.high[0];
    const bool isShort = bitsOf(form.result) == 16;  // then it is VOP3, and op_sel is the addend's
    packing.high[0] = isShort ? 0 : selected;
    for (unsigned i = 0; i < 4; ++i) {
      const Operand each = operand(i % 2);
      operation_.sources[i] = packing.source(each, form.sources[i], i % 2, i / 2);
      operation_.sources[i].flip |= each.negate ? 0x8000 : 0;
    }
    Operand addend = operand(2);
    addend.negate |= bitField(packing.negated[0], 2, 1) != 0;
    const bool high = isShort && addend.high.value_or(bitField(selected, 2, 1) != 0);
    operation_.sources[4] = sourceOf(addend, form.sources[4], high ? Field::half(true) : Field());
    placeResult(bitField(selected, 3, 1) != 0);
  }

  void placeResult(bool selectedHigh) {
    Destination& result = operation_.result;
    if (const std::optional<Field> field = takeSdwaField(statement_, "dst_sel")) {
      const std::string_view unused = statement_.text("dst_unused").value_or("");
      result.field = *field;
      result.field.signExtends = unused == "UNUSED_SEXT";
      result.keepsRest = unused == "UNUSED_PRESERVE";
      return;
    }
    // On gfx9, the instructions that gfx8 had as well clear the other half.
    const bool clears =
        !statement_.target().isRdna() &&
        (statement_.hasEncodingSuffix() || statement_.name().starts_with("v_mada") ||
         statement_.name().starts_with("v_madm") ||
         statement_.name().find("legacy") != std::string_view::npos);
    if (bitsOf(operation_.form.result) == 16 && !clears) {
      result.field = Field::half(statement_[0].high.value_or(selectedHigh));
      result.keepsRest = true;
    }
  }

  Operation finished() const {
    Operation operation = operation_;
    for (unsigned i = 0; i < operation.sourceCount; ++i) {
      Source& source = operation.sources[i];
      const bool whole =
          source.field.shift == 0 && source.field.bits >= std::min(bitsOf(source.type), 32U);
      source.asItIs = source.isVector && whole && !source.widens && source.clear == 0 &&
                      source.flip == 0 && !operation.permutation;
    }
    return operation;
  }

  Statement& statement_;
  Operation operation_;
  size_t firstSource_ = 0;
};

}  // namespace

Decoded decodeVectorArithmetic(Statement& statement) {
  std::optional<OperationDecoder> decoder = OperationDecoder::of(statement);
  if (!decoder) {
    return nullptr;
  }
  if (decoder->isPacked()) {
    const Operation low = decoder->half(0);
    return vectorInstruction(low, decoder->half(1));
  }
  if (statement.partner() == nullptr) {
    return vectorInstruction(decoder->whole());
  }
  std::optional<OperationDecoder> partner = OperationDecoder::of(*statement.partner());
  return partner ? vectorInstruction(decoder->whole(), partner->whole()) : nullptr;
}

}  // namespace simulator
