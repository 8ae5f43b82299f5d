#include "decode/families.h"

#include "machine/fault.h"

namespace simulator {
namespace {

struct Family {
  Decoded (*decode)(Statement&);
  Kind kind;
};

constexpr auto kFamilies = std::to_array<Family>({
    {decodeVectorArithmetic, Kind::Vector},
    {decodeScalarArithmetic, Kind::Scalar},
    {decodeWait, Kind::Wait},
    {decodeVectorMemory, Kind::VectorMemory},
    {decodeBranch, Kind::Branch},
    {decodeScalarMemory, Kind::ScalarMemory},
    {decodeSharedMemory, Kind::Shared},
    {decodeLaneMove, Kind::Vector},
    {decodeMatrixProduct, Kind::Matrix},
    {decodeWaveState, Kind::Scalar},
    {decodeCacheControl, Kind::VectorMemory},
});

}  // namespace

Decoded decode(Statement& statement, Opcodes& opcodes) {
  const std::string name(statement.name());
  for (const Family& family : kFamilies) {
    if (Decoded decoded = family.decode(statement)) {
      statement.finish(*decoded);
      // Scalar floats borrow the vector unit's arithmetic.
      const bool scalar = family.kind == Kind::Vector && name.starts_with("s_");
      decoded->opcode = opcodes.number(name, scalar ? Kind::Scalar : family.kind);
      return decoded;
    }
  }
  unknown(name + " is not simulated");
}

}  // namespace simulator
