// JUMP(name, index) defines an exported function that jumps to TABLE[index], in the core library.
// It leaves the arguments alone, so it needs no prototype. REFUSED does the same for one that
// answers "not supported", in a section of its own, by which `anywarp inspect` knows it.
#pragma once

#define TEXT_OF(x) #x
#define TEXT(x) TEXT_OF(x)

// clang-format off
#ifdef __x86_64__
#define JUMP_CODE(index)                             \
  "endbr64\n"                                        \
  "movq " TEXT(TABLE) "@GOTPCREL(%rip), %r11\n"      \
  "jmpq *8*" #index "(%r11)\n"
#elif defined(__aarch64__)
#define JUMP_CODE(index)                             \
  "adrp x16, :got:" TEXT(TABLE) "\n"                 \
  "ldr x16, [x16, :got_lo12:" TEXT(TABLE) "]\n"      \
  "ldr x16, [x16, 8*" #index "]\n"                   \
  "br x16\n"
#else
#error "api/jump.h has no code for this processor"
#endif

#define JUMP(name, index) JUMP_IN(".text", name, index)
#define REFUSED(name, index) JUMP_IN(".section anywarp_refused, \"ax\"", name, index)

#define JUMP_IN(section, name, index)                \
  __asm__(section "\n"                               \
          ".p2align 4\n"                             \
          ".globl " #name "\n"                       \
          ".type " #name ", %function\n"             \
          #name ":\n"                                \
          JUMP_CODE(index)                           \
          ".size " #name ", . - " #name "\n");
// clang-format on
