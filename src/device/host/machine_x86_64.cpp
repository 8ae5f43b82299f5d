#include <cpuid.h>
#include <ucontext.h>
#include <xmmintrin.h>

#include <array>
#include <cstring>

#include "device/host/machine.h"
#include "support/format.h"

asm(R"(
  .pushsection .text
  .macro anywarp_function name
    .globl \name
    .hidden \name
    .type \name, @function
  \name:
  .endm
  .macro anywarp_save_caller
    .irp register, rbp, rbx, r12, r13, r14, r15
      pushq %\register
    .endr
    movq %rsp, (%rdi)
  .endm

  .p2align 4
  anywarp_function anywarpCallOnStack
    .cfi_startproc
    .cfi_undefined rip  # backtraces end here
    anywarp_save_caller
    movq %rdi, %rbx
    movq %rsi, %rsp
    movq %rcx, %rdi
    xorl %ebp, %ebp
    callq *%rdx
    movq (%rbx), %rsp
    jmp anywarpRestoreContext
    .cfi_endproc
  .size anywarpCallOnStack, . - anywarpCallOnStack

  .p2align 4
  anywarp_function anywarpSwitchContext
    anywarp_save_caller
    movq %rsi, %rsp
  anywarp_function anywarpRestoreContext
    .irp register, r15, r14, r13, r12, rbx, rbp
      popq %\register
    .endr
    retq
  .size anywarpSwitchContext, . - anywarpSwitchContext
  .popsection
)");

extern "C" void anywarpRestoreContext();

namespace anywarp::host {
namespace {

constexpr uint32_t kStandardMxcsr = 0x1f80;
constexpr uint32_t kMxcsrFlags = 0x3f;
constexpr uint32_t kMxcsrFlushing = 0x8040;  // FTZ and DAZ

struct CpuidLeaf {
  uint32_t eax = 0;
  uint32_t ebx = 0;
  uint32_t ecx = 0;
  uint32_t edx = 0;
};

CpuidLeaf cpuid(uint32_t leaf, uint32_t subleaf = 0) {
  CpuidLeaf result;
  __get_cpuid_count(leaf, subleaf, &result.eax, &result.ebx, &result.ecx, &result.edx);
  return result;
}

std::string brandName() {
  const std::array<CpuidLeaf, 4> text{cpuid(0x80000002), cpuid(0x80000003), cpuid(0x80000004)};
  std::string name = reinterpret_cast<const char*>(text.data());
  name.erase(name.find_last_not_of(' ') + 1);
  name.erase(0, name.find_first_not_of(' '));
  return name.empty() ? "x86-64 processor" : name;
}

const char* widestVectors() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f")) {
    return "AVX-512";
  }
  return __builtin_cpu_supports("avx2") ? "AVX2" : "SSE";
}

}  // namespace

void resumeAfterSignal(void* interrupted, Context next) {
  auto& registers = static_cast<ucontext_t*>(interrupted)->uc_mcontext.gregs;
  registers[REG_RSP] = reinterpret_cast<greg_t>(next);
  registers[REG_RIP] = reinterpret_cast<greg_t>(&anywarpRestoreContext);
}

StandardFloatMode::StandardFloatMode() : saved_(_mm_getcsr()) {
  if ((saved_ & ~kMxcsrFlags) != kStandardMxcsr) {
    _mm_setcsr(kStandardMxcsr);
  }
}

StandardFloatMode::~StandardFloatMode() { _mm_setcsr(saved_); }

void flushSubnormals() { _mm_setcsr(kStandardMxcsr | kMxcsrFlushing); }

void relaxProcessor() { _mm_pause(); }

ProcessorDescription describeProcessor() {
  const CpuidLeaf basic = cpuid(1);
  const CpuidLeaf extended = cpuid(7);
  const char* vectors = widestVectors();
  return {.name = brandName(),
          .vectors = vectors,
          .identity = formatted("{:x} {:x} {:x} {:x} {:x} {:x} {:x} {:x} {}", cpuid(0).ebx,
                                basic.eax, basic.ecx, basic.edx, extended.ebx, extended.ecx,
                                extended.edx, cpuid(7, 1).eax, vectors)};
}

}  // namespace anywarp::host
