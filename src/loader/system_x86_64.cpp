#include <cstring>

#include "loader/system.h"

// r11 holds the slot: it is the one register that is neither saved nor an argument.
asm(R"(
  .pushsection .text
  .globl anywarpResolveAndJump
  .hidden anywarpResolveAndJump
  .type anywarpResolveAndJump, @function
  anywarpResolveAndJump:
    .irp register, rax, rdi, rsi, rdx, rcx, r8, r9
      pushq %\register
    .endr
    subq $128, %rsp
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7
      movups %xmm\index, 16 * \index(%rsp)
    .endr
    movq %r11, %rdi
    callq *8(%r11)
    movq %rax, %r11
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7
      movups 16 * \index(%rsp), %xmm\index
    .endr
    addq $128, %rsp
    .irp register, r9, r8, rcx, rdx, rsi, rdi, rax
      popq %\register
    .endr
    jmpq *%r11
  .size anywarpResolveAndJump, . - anywarpResolveAndJump
  .popsection
)");

namespace anywarp::loader {

long rawSystemCall(long number, const std::array<long, 6>& arguments) {
  asm volatile("movq 24(%[all]), %%r10; movq 32(%[all]), %%r8; movq 40(%[all]), %%r9; syscall"
               : "+a"(number)
               : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), [all] "r"(&arguments)
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

void writeJump(std::byte* code, const JumpSlot& slot) {
  const auto address = reinterpret_cast<uint64_t>(&slot);
  // movabs $slot, %r11; jmp *(%r11)
  std::array<uint8_t, kJumpBytes> jump{0x49, 0xbb, 0, 0, 0, 0, 0, 0, 0, 0, 0x41, 0xff, 0x23};
  std::memcpy(&jump[2], &address, sizeof address);
  std::memcpy(code, jump.data(), jump.size());
}

}  // namespace anywarp::loader
