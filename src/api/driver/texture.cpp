// Texture and surface objects.
#include "runtime/memory/texture.h"

#include <algorithm>
#include <optional>

#include "api/driver/array.h"
#include "api/objects.h"

namespace anywarp {
namespace {

using namespace api;

/// With the program's descriptions, to be read back. A surface has no sampling.
struct TextureObject {
  Context& context;
  std::shared_ptr<DeviceBuffer> descriptor;
  CUDA_RESOURCE_DESC resource;
  std::optional<CUDA_TEXTURE_DESC> sampling;
  std::optional<CUDA_RESOURCE_VIEW_DESC> view;
};

TextureDescriptor describeResource(const CUDA_RESOURCE_DESC& resource,
                                   const TextureWindow& window) {
  switch (resource.resType) {
    case CU_RESOURCE_TYPE_ARRAY: {
      const std::shared_ptr<Array> array = handles<Array>().get(resource.res.array.hArray);
      return describeArrays({&array, 1}, window);
    }
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
      return describeArrays(
          handles<MipmappedArray>().get(resource.res.mipmap.hMipmappedArray)->levels(), window);
    case CU_RESOURCE_TYPE_LINEAR: {
      const auto& linear = resource.res.linear;
      const TexelFormat format = texelFormatFrom(linear.format, linear.numChannels);
      return describeLinearMemory(linear.devPtr, format, linear.sizeInBytes / format.bytes(), 0, 0);
    }
    case CU_RESOURCE_TYPE_PITCH2D: {
      const auto& plane = resource.res.pitch2D;
      expect(plane.width > 0 && plane.height > 0);
      return describeLinearMemory(plane.devPtr, texelFormatFrom(plane.format, plane.numChannels),
                                  plane.width, plane.height, plane.pitchInBytes);
    }
  }
  reject(Status::InvalidValue);
}

/// The view formats come in threes, of 1, 2 and 4 channels, in this order.
TexelFormat viewFormat(CUresourceViewFormat format) {
  constexpr std::array kFamilies{CU_AD_FORMAT_UNSIGNED_INT8,  CU_AD_FORMAT_SIGNED_INT8,
                                 CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_SIGNED_INT16,
                                 CU_AD_FORMAT_UNSIGNED_INT32, CU_AD_FORMAT_SIGNED_INT32,
                                 CU_AD_FORMAT_HALF,           CU_AD_FORMAT_FLOAT};
  const unsigned index = format - CU_RES_VIEW_FORMAT_UINT_1X8;
  return texelFormatFrom(
      index / 3 < kFamilies.size() ? kFamilies[index / 3] : CU_AD_FORMAT_BC1_UNORM,
      1U << index % 3);
}

FilterMode filterFrom(CUfilter_mode mode) {
  expect(mode == CU_TR_FILTER_MODE_POINT || mode == CU_TR_FILTER_MODE_LINEAR);
  return mode == CU_TR_FILTER_MODE_LINEAR ? FilterMode::Linear : FilterMode::Point;
}

void applySampling(TextureDescriptor& descriptor, const CUDA_TEXTURE_DESC& sampling) {
  ChannelKind& kind = descriptor.format.kind;
  if (kind == ChannelKind::Unsigned || kind == ChannelKind::Signed) {
    if ((sampling.flags & CU_TRSF_READ_AS_INTEGER) == 0 && descriptor.format.channelBytes < 4) {
      kind = kind == ChannelKind::Signed ? ChannelKind::SignedNormalized
                                         : ChannelKind::UnsignedNormalized;
    } else {
      expect(descriptor.linearMemory || sampling.filterMode == CU_TR_FILTER_MODE_POINT,
             Status::InvalidFilter);
    }
  }
  descriptor.srgb = (sampling.flags & CU_TRSF_SRGB) != 0;
  if (descriptor.linearMemory) {
    return;
  }
  descriptor.normalizedCoordinates = (sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  descriptor.filter = filterFrom(sampling.filterMode);
  descriptor.levelFilter = filterFrom(sampling.mipmapFilterMode);
  std::ranges::transform(sampling.addressMode, descriptor.addressModes.begin(), [](auto mode) {
    expect(static_cast<unsigned>(mode) <= CU_TR_ADDRESS_MODE_BORDER);
    return static_cast<AddressMode>(mode);
  });
  std::ranges::copy(sampling.borderColor, descriptor.borderColor.begin());
  descriptor.levelBias = sampling.mipmapLevelBias;
  descriptor.minLevel = sampling.minMipmapLevelClamp;
  descriptor.maxLevel = sampling.maxMipmapLevelClamp;
}

Address publish(TextureObject object, const TextureDescriptor& descriptor) {
  Context& context = object.context;
  object.descriptor = uploadDescriptor(context, descriptor);
  const Address address = object.descriptor->address();
  void* handle = pointerTo(address);
  handles<TextureObject>().add(handle, std::make_shared<TextureObject>(std::move(object)));
  context.own(handle, [handle] { handles<TextureObject>().remove(handle); });
  return address;
}

std::shared_ptr<TextureObject> objectFor(Address handle) {
  return handles<TextureObject>().get(pointerTo(handle), Status::InvalidValue);
}

/// Programs destroy these while the kernels that use them are still queued.
void destroy(Address handle) {
  if (handle == 0) {
    return;
  }
  const std::shared_ptr<TextureObject> object = handles<TextureObject>().remove(pointerTo(handle));
  expect(object != nullptr);
  object->context.forget(pointerTo(handle));
  for (const Marker& marker : object->context.outstandingWork(Context::Streams::All)) {
    marker.keepAlive(object);
  }
}

}  // namespace

void driver::cuTexObjectCreate(CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                               const CUDA_TEXTURE_DESC* sampling,
                               const CUDA_RESOURCE_VIEW_DESC* view) {
  pointee(handle) = 0;
  TextureObject object{currentContext(), nullptr, pointee(resource), pointee(sampling)};
  TextureWindow window;
  if (view != nullptr) {
    expect(resource->resType <= CU_RESOURCE_TYPE_MIPMAPPED_ARRAY);
    object.view = *view;
    window = {view->firstMipmapLevel, view->lastMipmapLevel, view->firstLayer, view->lastLayer};
  }
  TextureDescriptor descriptor = describeResource(*resource, window);
  if (view != nullptr && view->format != CU_RES_VIEW_FORMAT_NONE) {
    const TexelFormat format = viewFormat(view->format);
    expect(format.bytes() == descriptor.format.bytes());
    descriptor.format = format;
  }
  applySampling(descriptor, *sampling);
  *handle = publish(std::move(object), descriptor);
}

void driver::cuSurfObjectCreate(CUsurfObject* handle, const CUDA_RESOURCE_DESC* resource) {
  pointee(handle) = 0;
  expect(pointee(resource).resType == CU_RESOURCE_TYPE_ARRAY);
  *handle = publish({currentContext(), nullptr, *resource}, describeResource(*resource, {}));
}

void driver::cuTexObjectDestroy(CUtexObject handle) { destroy(handle); }

void driver::cuSurfObjectDestroy(CUsurfObject handle) { destroy(handle); }

void driver::cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject handle) {
  pointee(resource) = objectFor(handle)->resource;
}

void driver::cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUsurfObject handle) {
  pointee(resource) = objectFor(handle)->resource;
}

void driver::cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* sampling, CUtexObject handle) {
  const std::shared_ptr<TextureObject> object = objectFor(handle);
  expect(object->sampling.has_value());
  pointee(sampling) = *object->sampling;
}

void driver::cuTexObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC* view, CUtexObject handle) {
  const std::shared_ptr<TextureObject> object = objectFor(handle);
  expect(object->view.has_value());
  pointee(view) = *object->view;
}

}  // namespace anywarp
