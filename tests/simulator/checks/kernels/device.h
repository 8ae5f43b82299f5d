// What the kernels need in place of HIP's headers.
#pragma once

#include <stdint.h>

#define KERNEL extern "C" __attribute__((amdgpu_kernel, visibility("protected"))) void
#define SHARED static __attribute__((address_space(3), loader_uninitialized))

template <class T>
using Global = __attribute__((address_space(1))) T*;

inline uint32_t item() { return __builtin_amdgcn_workitem_id_x(); }
inline uint32_t group() { return __builtin_amdgcn_workgroup_id_x(); }
inline uint32_t lane() { return item() % __builtin_amdgcn_wavefrontsize(); }

inline void synchronize() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
