// The families of instructions. Each gives nothing for a statement that is not its own.
#pragma once

#include "decode/statement.h"

namespace simulator {

Decoded decodeScalarArithmetic(Statement& statement);
Decoded decodeBranch(Statement& statement);
Decoded decodeWait(Statement& statement);
Decoded decodeWaveState(Statement& statement);

Decoded decodeVectorArithmetic(Statement& statement);
Decoded decodeLaneMove(Statement& statement);
Decoded decodeMatrixProduct(Statement& statement);

Decoded decodeScalarMemory(Statement& statement);
Decoded decodeVectorMemory(Statement& statement);
Decoded decodeCacheControl(Statement& statement);
Decoded decodeSharedMemory(Statement& statement);

/// By whichever family knows it. Fails if none does.
Decoded decode(Statement& statement, Opcodes& opcodes);

}  // namespace simulator
