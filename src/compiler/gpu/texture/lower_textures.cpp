#include "compiler/gpu/texture/lower_textures.h"

#include <bit>

#include "compiler/gpu/lower_services.h"
#include "compiler/gpu/texture/sampler.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;

/// txq has a numbering of its own: a digit for each AddressMode, the first lowest.
Expr numberOfMode(Expr mode) { return (0x4130 >> (mode << 2)) & 0xF; }

Expr query(const Descriptor& texture, TextureProperty property, Expr level) {
  const auto size = [&](uint32_t axis) {
    return texture.level(minimum(level, texture.levelCount() - 1, false)).size(axis);
  };
  const auto isLayered = [&] { return texture.flag(offsetof(TextureDescriptor, layered)); };
  const auto isCubemap = [&] { return texture.flag(offsetof(TextureDescriptor, cubemap)); };
  switch (property) {
    case TextureProperty::Width:
      return size(0);
    case TextureProperty::Height:
      return size(1);
    case TextureProperty::Depth:
      return select(isLayered() | isCubemap(), 1, size(2));
    case TextureProperty::ArraySize: {
      const Expr slices = size(2);
      return select(isLayered(), select(isCubemap(), quotient(slices, kCubeFaces), slices), 0);
    }
    case TextureProperty::LevelCount: {
      const Expr count = texture.levelCount();
      return select(count > 1, count, 0);
    }
    case TextureProperty::SampleCount:
      return level.like(0);
    case TextureProperty::NormalizedCoordinates:
      return texture.flag(offsetof(TextureDescriptor, normalizedCoordinates));
    case TextureProperty::FilterMode:
      return texture.word(offsetof(TextureDescriptor, filter));
    case TextureProperty::AddressModeX:
      return numberOfMode(texture.addressMode(0));
    case TextureProperty::AddressModeY:
      return numberOfMode(texture.addressMode(1));
    case TextureProperty::AddressModeZ:
      return numberOfMode(texture.addressMode(2));
    case TextureProperty::LinearLayout:
      return texture.isLinearMemory();
  }
  throw InternalError("a kernel asks for an unknown property of a texture");
}

llvm::SmallVector<Instruction*> accessesThrough(Instruction& address) {
  llvm::SmallVector<Instruction*> accesses;
  for (llvm::User* user : address.users()) {
    auto* next = llvm::cast<Instruction>(user);
    if (isAccess(*next)) {
      accesses.push_back(next);
    } else {
      accesses.append(accessesThrough(*next));
    }
  }
  return accesses;
}

/// Unless the condition holds, a load gives 0, and nothing is written.
void guard(Instruction& access, Expr condition) {
  llvm::IRBuilderBase& ir = condition.builder();
  ir.SetInsertPoint(&access);
  const auto perform = [&] { return Expr(ir, ir.Insert(access.clone())); };
  if (access.use_empty()) {
    runIf(condition, perform);
  } else {
    const Expr zero(ir, llvm::Constant::getNullValue(access.getType()));
    access.replaceAllUsesWith(choose(condition, perform, [&] { return zero; }).get());
  }
  access.eraseFromParent();
}

Expr locate(Instruction& call, const Descriptor& surface, llvm::ArrayRef<Expr> place,
            uint32_t bytes, SurfaceBounds bounds) {
  llvm::IRBuilderBase& ir = place[0].builder();
  const Descriptor::Level level = surface.base();
  const Expr texelBytes = surface.texelBytes();
  const Exprs lasts{((level.size(0) * texelBytes) & -bytes) - bytes, level.size(1) - 1,
                    level.size(2) - 1};
  Expr inside = lasts[0] >= 0;
  Exprs nearest;
  for (const auto [given, last] : llvm::zip(place, lasts)) {
    const Expr index = given.resized(32);
    if (bounds == SurfaceBounds::Clamp) {
      nearest.push_back(maximum(minimum(index, last, true), 0, true));
    } else {
      nearest.push_back(index);
      inside = inside & ~below(last, index);
    }
  }
  nearest[0] = nearest[0] & -bytes;
  const Expr address = level.addressOf(nearest);
  if (bounds == SurfaceBounds::Trap || bounds == SurfaceBounds::Clamp) {
    runIf(~inside, [&] { reportFault(ir, gpu::kOutsideSurface); });
  }
  for (Instruction* access : accessesThrough(call)) {
    guard(*access, inside);
  }
  return address;
}

}  // namespace

void lowerTextures(llvm::Function& function) {
  rewrite(function, [](llvm::IRBuilderBase& ir, Instruction& call) -> std::optional<Expr> {
    if (intrinsicOf(call) != Intrinsic::Service) {
      return std::nullopt;
    }
    const Exprs in = operandsOf(ir, call);
    const Descriptor descriptor(in[1]);
    switch (static_cast<Service>(constantOperand(call, 0))) {
      case Service::FetchTexture: {
        const uint64_t access = llvm::cast<llvm::ConstantInt>(in[2].get())->getZExtValue();
        emitTextureFetch(descriptor, std::bit_cast<TextureAccess>(access), in[3]);
        return integer(ir, 64, 0);
      }
      case Service::QueryTexture:
        return query(descriptor, static_cast<TextureProperty>(constantOperand(call, 2)),
                     in[3].resized(32))
            .resized(64);
      case Service::LocateSurface:
        return locate(call, descriptor, llvm::ArrayRef(in).slice(2, 3), constantOperand(call, 5),
                      static_cast<SurfaceBounds>(constantOperand(call, 6)));
      default:
        return std::nullopt;
    }
  });
}

}  // namespace anywarp::compiler
