// What a CUDA program's constructors and destructors call. Ours may not have run yet.
#include "api/objects.h"
#include "cudart_api.h"
#include "runtime/code/registry.h"

namespace anywarp {

void** cudart::__cudaRegisterFatBinary(void* image) {
  return static_cast<void**>(registry().addLibrary(image));
}

void cudart::__cudaRegisterFatBinaryEnd(void** /*library*/) {}

void cudart::__cudaUnregisterFatBinary(void** library) {
  // A forked child that exits must not wait for locks whose holders it lacks.
  if (!forkedAfterInitialization()) {
    registry().removeLibrary(static_cast<void*>(library));
  }
}

void cudart::__cudaRegisterFunction(void** library, const char* stub, char* /*deviceFunction*/,
                                    const char* name, int /*threadLimit*/, uint3* /*thread*/,
                                    uint3* /*block*/, dim3* /*blockSize*/, dim3* /*gridSize*/,
                                    int* /*warpSize*/) {
  registry().addKernel(static_cast<void*>(library), stub, name);
}

void cudart::__cudaRegisterVar(void** library, char* shadow, char* /*deviceAddress*/,
                               const char* name, int /*external*/, size_t /*bytes*/,
                               int /*constant*/, int /*global*/) {
  registry().addVariable(static_cast<void*>(library), shadow, name);
}

void cudart::__cudaRegisterManagedVar(void** library, void** pointer, char* /*deviceAddress*/,
                                      const char* name, int /*external*/, size_t /*bytes*/,
                                      int /*constant*/, int /*global*/) {
  registry().addManagedVariable(static_cast<void*>(library), pointer, name);
}

#if CUDART_VERSION < 12000
/// A program may declare references and never use them. Binding one fails by name, as does a
/// kernel that reads one.
void cudart::__cudaRegisterTexture(void** /*library*/, const textureReference* /*shadow*/,
                                   const void** /*deviceAddress*/, const char* /*name*/,
                                   int /*dimensions*/, int /*normalized*/, int /*external*/) {}

void cudart::__cudaRegisterSurface(void** /*library*/, const surfaceReference* /*shadow*/,
                                   const void** /*deviceAddress*/, const char* /*name*/,
                                   int /*dimensions*/, int /*external*/) {}
#endif

/// Comes before the host's first use of a managed variable.
char cudart::__cudaInitModule(void** library) {
  registry().bindManagedVariables(static_cast<void*>(library), api::boundContext());
  return 1;
}

}  // namespace anywarp
