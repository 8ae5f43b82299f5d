#include "compiler/gpu/texture/descriptor.h"

namespace anywarp::compiler {

Expr Descriptor::Level::addressOf(llvm::ArrayRef<Expr> place) const {
  constexpr std::array kPitches{offsetof(TextureLevel, rowPitch),
                                offsetof(TextureLevel, slicePitch)};
  Expr address = load(start_ + offsetof(TextureLevel, address), kConstantSpace, 64);
  address = address + place.front().resized(64);
  for (const auto [index, pitch] : llvm::zip(place.drop_front(), kPitches)) {
    const Expr bytes = load(start_ + pitch, kConstantSpace, 64);
    address = address + index.resized(64) * bytes;
  }
  return address;
}

Expr Descriptor::holdsFloats() const {
  return word(offsetof(TextureDescriptor, format.kind)) >
         static_cast<uint32_t>(ChannelKind::Signed);
}

Expr Descriptor::texelBytes() const {
  const Expr count = channels();
  return count * channelBytes();
}

Descriptor::Level Descriptor::level(Expr index) const {
  const Expr offset = (index * sizeof(TextureLevel)).resized(64);
  return Level(handle_ + offset + offsetof(TextureDescriptor, levels));
}

}  // namespace anywarp::compiler
