#pragma once

#include "api/driver/copy.h"
#include "cudart_api.h"

namespace anywarp::cudart::inline ANYWARP_CUDART {

CopyOperation linearCopy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
CopyOperation copyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                           cudaMemcpyKind kind);
CopyOperation copyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                             cudaMemcpyKind kind);
CopyOperation copyFrom(const cudaMemcpy3DParms& parameters);

/// What a 3-D copy's width counts: the texels of an array if there is one, else bytes.
uint64_t unitBytes(const CopyOperation& copy);

}  // namespace anywarp::cudart::inline ANYWARP_CUDART
