// Arrays, textures and surfaces, whose descriptions differ from the driver's.
#include <algorithm>
#include <array>
#include <bit>

#include "api/abi_cast.h"
#include "api/driver/array.h"
#include "api/objects.h"
#include "cudart_api.h"

namespace anywarp {
namespace {

using namespace api;

// The normalized kinds come in threes, of 1, 2 and 4 channels: unsigned 8 and 16 bits, then signed.
constexpr int kFirstNormalized = cudaChannelFormatKindUnsignedNormalized8X1;
constexpr int kFirstSignedNormalized = cudaChannelFormatKindSignedNormalized8X1;

ChannelKind kindFrom(cudaChannelFormatKind kind) {
  if (kind == cudaChannelFormatKindSigned || kind == cudaChannelFormatKindUnsigned) {
    return kind == cudaChannelFormatKindSigned ? ChannelKind::Signed : ChannelKind::Unsigned;
  }
  if (kind == cudaChannelFormatKindFloat) {
    return ChannelKind::Float;
  }
  expect(kind > cudaChannelFormatKindNone, Status::InvalidChannelFormat);
  if (kind < kFirstNormalized || kind > cudaChannelFormatKindSignedNormalized16X4) {
    fail(Status::NotSupported, "compressed, packed and video texture formats are not supported");
  }
  return kind < kFirstSignedNormalized ? ChannelKind::UnsignedNormalized
                                       : ChannelKind::SignedNormalized;
}

TexelFormat formatFrom(const cudaChannelFormatDesc& d) {
  const std::array bits{d.x, d.y, d.z, d.w};
  const auto* end = std::ranges::find_if(bits, [&](int width) { return width != d.x; });
  const TexelFormat format{kindFrom(d.f), static_cast<uint32_t>(d.x / 8),
                           static_cast<uint32_t>(end - bits.begin())};
  expect(d.x % 8 == 0 && std::all_of(end, bits.end(), [](int width) { return width == 0; }),
         Status::InvalidChannelFormat);
  return format;
}

cudaChannelFormatDesc channelsOf(const TexelFormat& format) {
  int kind = cudaChannelFormatKindFloat;
  if (format.kind == ChannelKind::Signed || format.kind == ChannelKind::Unsigned) {
    kind = format.kind == ChannelKind::Signed ? cudaChannelFormatKindSigned
                                              : cudaChannelFormatKindUnsigned;
  } else if (format.kind != ChannelKind::Float) {
    kind =
        (format.kind == ChannelKind::SignedNormalized ? kFirstSignedNormalized : kFirstNormalized) +
        3 * (format.channelBytes - 1) + std::countr_zero(format.channels);
  }
  const auto bits = [&](uint32_t channel) -> int {
    return channel < format.channels ? 8 * format.channelBytes : 0;
  };
  return {bits(0), bits(1), bits(2), bits(3), static_cast<cudaChannelFormatKind>(kind)};
}

CUDA_ARRAY3D_DESCRIPTOR arrayFrom(const cudaChannelFormatDesc* channels, cudaExtent extent,
                                  unsigned flags) {
  const TexelFormat format = formatFrom(pointee(channels));
  return {extent.width,           extent.height,   extent.depth,
          driverFormatOf(format), format.channels, flags};
}

CUDA_RESOURCE_DESC resourceFrom(const cudaResourceDesc& given) {
  CUDA_RESOURCE_DESC resource{abiCast<CUresourcetype>(given.resType)};
  if (given.resType == cudaResourceTypeLinear) {
    const auto& linear = given.res.linear;
    const TexelFormat format = formatFrom(linear.desc);
    resource.res.linear = {addressOf(linear.devPtr), driverFormatOf(format), format.channels,
                           linear.sizeInBytes};
  } else if (given.resType == cudaResourceTypePitch2D) {
    const auto& plane = given.res.pitch2D;
    const TexelFormat format = formatFrom(plane.desc);
    resource.res.pitch2D = {
        addressOf(plane.devPtr), driverFormatOf(format), format.channels, plane.width, plane.height,
        plane.pitchInBytes};
  } else {
    resource.res.array.hArray = abiCast<CUarray>(given.res.array.array);  // or a mipmapped one
  }
  return resource;
}

cudaResourceDesc resourceOf(uint64_t object) {
  CUDA_RESOURCE_DESC given{};
  driver::cuTexObjectGetResourceDesc(&given, object);
  cudaResourceDesc resource{abiCast<cudaResourceType>(given.resType)};
  if (given.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& linear = given.res.linear;
    resource.res.linear = {pointerTo(linear.devPtr),
                           channelsOf(texelFormatFrom(linear.format, linear.numChannels)),
                           linear.sizeInBytes};
  } else if (given.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& plane = given.res.pitch2D;
    resource.res.pitch2D = {pointerTo(plane.devPtr),
                            channelsOf(texelFormatFrom(plane.format, plane.numChannels)),
                            plane.width, plane.height, plane.pitchInBytes};
  } else {
    resource.res.array.array = abiCast<cudaArray_t>(given.res.array.hArray);
  }
  return resource;
}

/// Visits the switches that the driver keeps as flags. CUDA 11's first form lacks one.
void forEachSwitch(auto& sampling, auto visit) {
  visit(sampling.sRGB, CU_TRSF_SRGB);
  visit(sampling.normalizedCoords, CU_TRSF_NORMALIZED_COORDINATES);
  visit(sampling.disableTrilinearOptimization, CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION);
  if constexpr (requires { sampling.seamlessCubemap; }) {
    visit(sampling.seamlessCubemap, CU_TRSF_SEAMLESS_CUBEMAP);
  }
}

template <typename To, typename From>
void assignCast(To& to, From from) {
  to = abiCast<To>(from);
}

/// Copies the members that the driver's and the runtime's sampling have in common.
void copySampling(auto& to, const auto& from) {
  for (int axis = 0; axis < 3; ++axis) {
    assignCast(to.addressMode[axis], from.addressMode[axis]);
  }
  assignCast(to.filterMode, from.filterMode);
  assignCast(to.mipmapFilterMode, from.mipmapFilterMode);
  std::ranges::copy(from.borderColor, to.borderColor);
  to.maxAnisotropy = from.maxAnisotropy;
  to.mipmapLevelBias = from.mipmapLevelBias;
  to.minMipmapLevelClamp = from.minMipmapLevelClamp;
  to.maxMipmapLevelClamp = from.maxMipmapLevelClamp;
}

template <typename To>
To convertedView(const auto& from) {
  return {abiCast<decltype(To::format)>(from.format),
          from.width,
          from.height,
          from.depth,
          from.firstMipmapLevel,
          from.lastMipmapLevel,
          from.firstLayer,
          from.lastLayer};
}

void createTexture(cudaTextureObject_t* texture, const cudaResourceDesc& resource,
                   const auto& given, const cudaResourceViewDesc* view) {
  const CUDA_RESOURCE_DESC converted = resourceFrom(resource);
  CUDA_TEXTURE_DESC sampling{};
  copySampling(sampling, given);
  sampling.flags = given.readMode == cudaReadModeElementType ? CU_TRSF_READ_AS_INTEGER : 0;
  forEachSwitch(given, [&](int on, unsigned flag) { sampling.flags |= on != 0 ? flag : 0; });
  const auto window =
      convertedView<CUDA_RESOURCE_VIEW_DESC>(view != nullptr ? *view : cudaResourceViewDesc{});
  driver::cuTexObjectCreate(texture, &converted, &sampling, view != nullptr ? &window : nullptr);
}

void storeSampling(auto& output, cudaTextureObject_t texture) {
  CUDA_TEXTURE_DESC sampling{};
  driver::cuTexObjectGetTextureDesc(&sampling, texture);
  copySampling(output, sampling);
  output.readMode = (sampling.flags & CU_TRSF_READ_AS_INTEGER) != 0 ? cudaReadModeElementType
                                                                    : cudaReadModeNormalizedFloat;
  forEachSwitch(output, [&](int& on, unsigned flag) { on = (sampling.flags & flag) != 0; });
}

}  // namespace

cudaChannelFormatDesc cudart::cudaCreateChannelDesc(int x, int y, int z, int w,
                                                    cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

void cudart::cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channels,
                               cudaExtent extent, unsigned flags) {
  const CUDA_ARRAY3D_DESCRIPTOR descriptor = arrayFrom(channels, extent, flags);
  driver::cuArray3DCreate_v2(abiCast<CUarray*>(array), &descriptor);
}

void cudart::cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channels,
                             size_t width, size_t height, unsigned flags) {
  cudart::cudaMalloc3DArray(array, channels, {width, height, 0}, flags);
}

void cudart::cudaMallocMipmappedArray(cudaMipmappedArray_t* mipmap,
                                      const cudaChannelFormatDesc* channels, cudaExtent extent,
                                      unsigned levels, unsigned flags) {
  const CUDA_ARRAY3D_DESCRIPTOR descriptor = arrayFrom(channels, extent, flags);
  driver::cuMipmappedArrayCreate(abiCast<CUmipmappedArray*>(mipmap), &descriptor, levels);
}

void cudart::cudaFreeArray(cudaArray_t array) {
  if (array != nullptr) {
    driver::cuArrayDestroy(abiCast<CUarray>(array));
  }
}

void cudart::cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap) {
  if (mipmap != nullptr) {
    driver::cuMipmappedArrayDestroy(abiCast<CUmipmappedArray>(mipmap));
  }
}

void cudart::cudaArrayGetInfo(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags,
                              cudaArray_t array) {
  const ArrayShape shape = handles<Array>().get(array)->shape();
  storeIfWanted(channels, channelsOf(shape.format));
  storeIfWanted(extent, cudaExtent{shape.width, shape.height, shape.depth});
  storeIfWanted(flags, shape.flags);
}

void cudart::cudaGetChannelDesc(cudaChannelFormatDesc* channels, cudaArray_const_t array) {
  pointee(channels) = channelsOf(handles<Array>().get(array)->shape().format);
}

void cudart::cudaDeviceGetTexture1DLinearMaxWidth(size_t* width,
                                                  const cudaChannelFormatDesc* channels,
                                                  int device) {
  const TexelFormat format = formatFrom(pointee(channels));
  driver::cuDeviceGetTexture1DLinearMaxWidth(width, driverFormatOf(format), format.channels,
                                             device);
}

void cudart::cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                     const cudaTextureDesc* sampling,
                                     const cudaResourceViewDesc* view) {
  createTexture(texture, pointee(resource), pointee(sampling), view);
}

void cudart::cudaGetTextureObjectTextureDesc(cudaTextureDesc* output, cudaTextureObject_t texture) {
  storeSampling(pointee(output), texture);
}

#if CUDART_VERSION < 12000
void cudart::cudaCreateTextureObject_v2(cudaTextureObject_t* texture,
                                        const cudaResourceDesc* resource,
                                        const cudaTextureDesc_v2* sampling,
                                        const cudaResourceViewDesc* view) {
  createTexture(texture, pointee(resource), pointee(sampling), view);
}

void cudart::cudaGetTextureObjectTextureDesc_v2(cudaTextureDesc_v2* output,
                                                cudaTextureObject_t texture) {
  storeSampling(pointee(output), texture);
}
#endif

void cudart::cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource,
                                              cudaTextureObject_t texture) {
  pointee(resource) = resourceOf(texture);
}

void cudart::cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* output,
                                                  cudaTextureObject_t texture) {
  CUDA_RESOURCE_VIEW_DESC view{};
  driver::cuTexObjectGetResourceViewDesc(&view, texture);
  pointee(output) = convertedView<cudaResourceViewDesc>(view);
}

void cudart::cudaCreateSurfaceObject(cudaSurfaceObject_t* surface,
                                     const cudaResourceDesc* resource) {
  const CUDA_RESOURCE_DESC converted = resourceFrom(pointee(resource));
  driver::cuSurfObjectCreate(surface, &converted);
}

void cudart::cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource,
                                              cudaSurfaceObject_t surface) {
  pointee(resource) = resourceOf(surface);
}

}  // namespace anywarp
