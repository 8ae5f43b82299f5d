// The syntax tree. Its names are views of the text that was parsed.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ptx/constant.h"
#include "ptx/types.h"

namespace anywarp::ptx {

enum class Linkage : uint8_t { Internal, Extern, Weak, Common, Visible };

struct Variable {
  std::string_view name;
  Linkage linkage = Linkage::Internal;
  StateSpace space = StateSpace::Reg;
  Type type = Type::B8;
  uint32_t vectorLength = 1;
  uint32_t alignment = 1;
  std::vector<uint64_t> dimensions;  // the first may be 0, for `[]`
  std::optional<uint32_t> range;     // `%r<4>` declares %r0 to %r3; others are expanded
  bool managed = false;
  uint32_t line = 0;
  Token initializer;  // in a function: the first token of its initial value, if it has one
  std::shared_ptr<const std::string> madeName;  // holds a name that is not in the text

  void rename(std::string to);
  /// Whether it is in memory that the runtime allocates for its module.
  bool isAllocated() const { return space == StateSpace::Global || space == StateSpace::Const; }
  uint64_t elementBytes() const { return uint64_t{bytesOf(type)} * vectorLength; }
  uint64_t bytes() const;
};

/// A .global or .const variable in a function becomes one of the module, under this name.
/// `index` counts them in the order of the text.
std::string innerVariableName(std::string_view function, uint32_t index);

struct Operand {
  enum class Kind : uint8_t {
    Name,      // !p, -a, %tid.x, table+8, table[2], and table[i+2] with i in `elements`
    Constant,  //
    Sink,      // _
    Address,   // [base+8], and [texture, {x, y}]: `elements` are its parts
    Vector,    // {a, b}
    List,      // (a, b)
    Pair,      // a|b
  };

  Kind kind = Kind::Name;
  bool inverted = false;  // !
  bool negated = false;   // -
  bool indexed = false;   // `constant` counts elements, not bytes
  std::string_view name;
  std::string_view selector;  // without its dot
  Constant constant;          // the value, or what is added to a name
  std::vector<Operand> elements;
};

struct Instruction {
  std::string_view opcode;
  std::vector<std::string_view> modifiers;  // without their dots
  std::vector<Operand> operands;
  std::string_view guard;  // empty, or the p of @p
  bool guardInverted = false;
  uint32_t line = 0;

  /// Such as "add.sat.s32".
  std::string spelling() const;
};

struct Label {
  std::string_view name;
  uint32_t line = 0;
};

struct Signature {
  std::vector<Variable> results;
  std::vector<Variable> parameters;

  /// Whether a call through one may reach a function with the other.
  bool matches(const Signature& other) const;
};

/// `name: .callprototype ...`
struct Prototype {
  std::string_view name;
  Signature signature;
};

/// `name: .branchtargets ...` or `name: .calltargets ...`
struct TargetList {
  std::string_view name;
  std::vector<std::string> targets;
};

struct SourcePosition {
  uint32_t file = 0;  // the number that a .file directive gives it
  uint32_t line = 0;
  uint32_t column = 0;

  auto operator<=>(const SourcePosition&) const = default;
};

/// `.loc`: where the instructions after it come from.
struct Location {
  SourcePosition position;
  std::optional<SourcePosition> inlinedAt;  // the position of an earlier Location
};

struct Block;
using Statement =
    std::variant<Instruction, Label, Variable, Prototype, TargetList, Location, Block>;

struct Block {
  std::vector<Statement> statements;
};

struct Function {
  std::string_view name;
  Linkage linkage = Linkage::Internal;
  bool isKernel = false;
  Signature signature;
  std::vector<uint32_t> maxThreads;       // .maxntid
  std::vector<uint32_t> requiredThreads;  // .reqntid
  std::vector<uint32_t> clusterBlocks;    // .reqnctapercluster
  uint32_t maxClusterBlocks = 0;          // .maxclusterrank
  bool needsCluster = false;              // .explicitcluster
  bool gridCountsClusters = false;        // .blocksareclusters
  std::optional<Block> body;
  uint32_t line = 0;
};

/// `.alias name, target;`
struct Alias {
  std::string_view name;
  std::string_view target;
};

using Declaration = std::variant<Function, Variable, Alias>;

/// Where each of a kernel's parameters starts, and then where the last one ends.
std::vector<uint32_t> parameterOffsets(const Function& kernel);

}  // namespace anywarp::ptx
