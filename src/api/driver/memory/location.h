#pragma once

#include "api/objects.h"
#include "device/virtual_memory.h"

namespace anywarp::api {

/// Memory on the host is allocated through device 0.
inline VisibleDevice& deviceAt(const CUmemLocation& location) {
  expect(location.type >= 0 && location.type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT);
  return visibleDevice(location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : 0);
}

inline Access accessFrom(CUmemAccess_flags flags) {
  if (flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE) {
    return Access::ReadWrite;
  }
  expect(flags == CU_MEM_ACCESS_FLAGS_PROT_READ || flags == CU_MEM_ACCESS_FLAGS_PROT_NONE);
  return flags == CU_MEM_ACCESS_FLAGS_PROT_READ ? Access::Read : Access::None;
}

inline CUmemAccess_flags flagsFor(Access access) {
  if (access == Access::ReadWrite) {
    return CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  }
  return access == Access::Read ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

/// File descriptors are the one kind of shareable handle that we have.
inline bool isExportable(CUmemAllocationHandleType type) {
  expect(type == CU_MEM_HANDLE_TYPE_NONE || type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
         Status::NotSupported);
  return type != CU_MEM_HANDLE_TYPE_NONE;
}

}  // namespace anywarp::api
