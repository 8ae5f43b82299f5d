// Textures and surfaces (ISA 9.7.10 and 9.7.11), as objects. The device does the addressing.
#include "protocol/texture.h"

#include <bit>

#include "compiler/ir/operation.h"
#include "compiler/lower/families/direct_fetch.h"
#include "compiler/lower/families/direct_filter.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

using Kind = Operand::Kind;
using Level = TextureAccess::Level;

constexpr std::array kGeometries = std::to_array<Choice<TextureAccess>>({
    {"1d", {1}},
    {"2d", {2}},
    {"3d", {3}},
    {"a1d", {1, true}},
    {"a2d", {2, true}},
    {"cube", {3, false, true}},
    {"acube", {3, true, true}},
});

constexpr std::array kLevels = std::to_array<Choice<Level>>(
    {{"base", Level::Base}, {"level", Level::Explicit}, {"grad", Level::Gradient}});

constexpr std::array kChannels =
    std::to_array<Choice<uint8_t>>({{"r", 0}, {"g", 1}, {"b", 2}, {"a", 3}});

constexpr std::array kProperties = std::to_array<Choice<TextureProperty>>({
    {"width", TextureProperty::Width},
    {"height", TextureProperty::Height},
    {"depth", TextureProperty::Depth},
    {"array_size", TextureProperty::ArraySize},
    {"num_mipmap_levels", TextureProperty::LevelCount},
    {"num_samples", TextureProperty::SampleCount},
    {"normalized_coords", TextureProperty::NormalizedCoordinates},
    {"filter_mode", TextureProperty::FilterMode},
    {"addr_mode_0", TextureProperty::AddressModeX},
    {"addr_mode_1", TextureProperty::AddressModeY},
    {"addr_mode_2", TextureProperty::AddressModeZ},
    {"memory_layout", TextureProperty::LinearLayout},
});

using Update = llvm::AtomicRMWInst::BinOp;

struct SurfaceUpdate {
  std::string_view name;
  Update ofUnsigned;
  Update ofSigned;
};

constexpr std::array kSurfaceUpdates = std::to_array<SurfaceUpdate>({
    {"add", Update::Add, Update::Add},
    {"min", Update::UMin, Update::Min},
    {"max", Update::UMax, Update::Max},
    {"and", Update::And, Update::And},
    {"or", Update::Or, Update::Or},
});

/// The first `count` elements of a vector that may be padded, as bits.
Exprs readLeading(Site& site, const Operand& vector, Type type, size_t count) {
  const Operand& source = vector.elements.size() == 1 ? vector.elements[0] : vector;
  Exprs elements = site.readVector(source, type, std::max(site.lengthOf(source), count));
  elements.truncate(count);
  for (Expr& element : elements) {
    element = element.bits();
  }
  return elements;
}

/// `[object, coordinates]`
struct Place {
  Expr object;
  std::optional<Expr> layer;
  Exprs coordinates;
};

Place readPlace(Site& site, size_t index, const TextureAccess& geometry, Type type) {
  const Operand& operand = site.operand(index);
  if (operand.kind == Kind::Address && operand.elements.size() == 3) {
    site.unsupported("separate samplers are not supported. Use a texture object.");
  }
  if (operand.kind != Kind::Address || operand.elements.size() != 2) {
    site.invalid("expected an object and its coordinates, in brackets");
  }
  Place place{.object = site.read(operand.elements[0], Type::U64)};
  place.coordinates = readLeading(site, operand.elements[1], geometry.layered ? Type::B32 : type,
                                  geometry.dimensions + (geometry.layered ? 1 : 0));
  if (geometry.layered) {
    place.layer = place.coordinates.front();
    place.coordinates.erase(place.coordinates.begin());
  }
  return place;
}

TextureAccess takeGeometry(Site& site) {
  if (site.has("2dms") || site.has("a2dms")) {
    site.unsupported("multisample textures are not supported");
  }
  return site.expectRow(kGeometries, "a geometry").value;
}

void storeAll(const Address& first, const Exprs& words) {
  for (size_t index = 0; index < words.size(); ++index) {
    (first + 4 * index).store(words[index]);
  }
}

/// Stores the operands that follow the coordinates.
void storeOptions(Site& site, TextureAccess& access, const Address& fetch, Type coordinateType) {
  size_t next = 2;
  if (access.level == Level::Explicit) {
    (fetch + offsetof(TextureFetch, level)).store(site.read(next++, coordinateType).bits());
  }
  for (size_t axis = 0; access.level == Level::Gradient && axis < 2; ++axis) {
    storeAll(fetch + (offsetof(TextureFetch, gradients) + axis * sizeof TextureFetch::gradients[0]),
             readLeading(site, site.operand(next++), Type::F32, access.dimensions));
  }
  Expr offsets = site.constant(0);
  if (next < site.operandCount() &&
      (site.operand(next).kind == Kind::Vector || site.lengthOf(site.operand(next)) > 1)) {
    unsigned shift = 0;
    for (const Expr offset :
         readLeading(site, site.operand(next++), Type::S32, access.dimensions)) {
      offsets = offsets | (offset & 0xff) << shift;
      shift += 8;
    }
  }
  (fetch + offsetof(TextureFetch, offsets)).store(offsets);
  if (next < site.operandCount()) {
    access.compares = true;
    (fetch + offsetof(TextureFetch, reference)).store(site.read(next, Type::F32).bits());
  }
}

Exprs askDevice(Site& site, TextureAccess access, const Place& place, Type coordinateType) {
  const Address fetch(place.object.with(site.function().textureFetch()), kLocalSpace);
  storeAll(fetch + offsetof(TextureFetch, coordinates), place.coordinates);
  if (place.layer) {
    (fetch + offsetof(TextureFetch, layer)).store(*place.layer);
  }
  storeOptions(site, access, fetch, coordinateType);
  emit(site.builder(), Service::FetchTexture,
       {place.object, site.constant(std::bit_cast<uint64_t>(access), 64),
        fetch.in(kGenericSpace).number()});
  Exprs channels;
  for (size_t channel = 0; channel < 4; ++channel) {
    channels.push_back((fetch + (offsetof(TextureFetch, result) + 4 * channel)).load(32));
  }
  return channels;
}

void writeTexel(Site& site, Exprs channels, Type type) {
  if (ptx::elementOf(type) == Type::F16) {
    for (Expr& channel : channels) {
      channel = channel.asFloat().converted(16).bits();
    }
  }
  const Operand& destination = site.operand(0);
  const bool asksResidency = destination.kind == Kind::Pair;
  site.writeVector(asksResidency ? destination.elements[0] : destination,
                   regroup(channels, ptx::bitsOf(type)));
  if (asksResidency) {
    site.write(destination.elements[1], site.constant(1, 1));
  }
}

void fetchFromFirstLevel(const TextureAccess& access, const Place& place,
                         llvm::function_ref<void(const Exprs&)> write,
                         llvm::function_ref<void()> throughDevice) {
  const DirectFetch direct(place.object, access, place.layer, place.coordinates);
  const Expr isVector = callOperation(kInlinesFilters, {place.object}, [](const Exprs& in) {
    return integer(in[0].builder(), 1, 0);
  });
  const auto oneTexel = [&] {
    emitIfElse(
        isVector & direct.hasNearWords(), [&] { write(direct.readNearWords()); },
        [&] { write(direct.read()); });
  };
  const auto filtered = [&] {
    const DirectFilter filter(place.object, place.layer, place.coordinates);
    const auto inLine = [&] {
      emitIfElse(
          filter.hasWideChannels(), [&] { write(filter.read(true)); },
          [&] { write(filter.read(false)); });
    };
    emitIfElse(isVector & filter.applies(), inLine, throughDevice);
  };
  emitIfElse(direct.applies(), oneTexel, access.integerCoordinates ? throughDevice : filtered);
}

void lowerFetch(Site& site, TextureAccess access) {
  const Type type = site.type({Type::U32, Type::S32, Type::F32, Type::F16, Type::F16x2});
  const Type coordinateType = site.type({Type::S32, Type::F32});
  site.expect(type == Type::F16x2 ? "v2" : "v4");
  access.integerCoordinates = coordinateType == Type::S32;
  const Place place = readPlace(site, 1, access, coordinateType);
  const auto throughDevice = [&] {
    writeTexel(site, askDevice(site, access, place, coordinateType), type);
  };
  if (site.operandCount() > 2 || access.level != Level::Base || access.cubemap ||
      access.gatheredChannel != TextureAccess::kNoGather || site.function().module().checked()) {
    throughDevice();
    return;
  }
  const auto write = [&](const Exprs& channels) { writeTexel(site, channels, type); };
  const auto inAnyWay = [&] { fetchFromFirstLevel(access, place, write, throughDevice); };
  if (access.dimensions > 1 || access.layered || !access.integerCoordinates) {
    inAnyWay();
    return;
  }
  const Exprs plain =
      callRoutine(kPlainFetch, {place.object, place.coordinates[0]}, [](const Exprs& in) {
        return Exprs{integer(in[0].builder(), 1, 0), in[1], in[1], in[1], in[1]};
      });
  emitIfElse(plain[0], [&] { write({plain.begin() + 1, plain.end()}); }, inAnyWay);
}

void lowerTexture(Site& site) {
  TextureAccess access = takeGeometry(site);
  if (const auto* level = site.takeRow(kLevels)) {
    access.level = level->value;
  }
  lowerFetch(site, access);
}

void lowerGather(Site& site) {
  TextureAccess access = takeGeometry(site);
  access.gatheredChannel = site.expectRow(kChannels, "a component").value;
  lowerFetch(site, access);
}

void lowerQuery(Site& site) {
  site.type({Type::B32});
  const Expr level = site.take("level") ? site.read(2, Type::S32) : site.constant(0);
  const auto* property = site.takeRow(kProperties);
  if (property == nullptr) {
    site.unsupported("this query is not supported");
  }
  const Expr object = site.address(1, StateSpace::Generic).number();
  const Expr which = site.constant(static_cast<uint32_t>(property->value));
  site.write(0, emit(site.builder(), Service::QueryTexture, {object, which, level}).resized(32));
}

/// `whenZero` is what .zero means for this instruction.
Address locate(Site& site, size_t index, unsigned bytes, SurfaceBounds whenZero) {
  if (site.has("p")) {
    site.unsupported("formatted surface accesses are not supported");
  }
  site.expect("b");
  site.takeAny({"ca", "cg", "cs", "cv", "wb", "wt"});
  const std::string_view mode = site.takeAny({"trap", "clamp", "zero"});
  SurfaceBounds bounds = mode == "clamp" ? SurfaceBounds::Clamp : SurfaceBounds::Trap;
  bounds = mode == "zero" ? whenZero : bounds;
  const TextureAccess geometry = takeGeometry(site);
  if (geometry.cubemap || bytes > 32) {
    site.invalid("surfaces have no such access");
  }
  Place place = readPlace(site, index, geometry, Type::S32);
  place.coordinates.resize(3, site.constant(0));
  const Expr address = emit(site.builder(), Service::LocateSurface,
                            {place.object, place.coordinates[0], place.coordinates[1],
                             place.layer.value_or(place.coordinates[2]), site.constant(bytes),
                             site.constant(static_cast<uint32_t>(bounds))});
  return {address, kGlobalSpace};
}

constexpr std::array kSurfaceTypes = {Type::B8, Type::B16, Type::B32, Type::B64};

void lowerSurfaceLoad(Site& site) {
  const unsigned width = ptx::bitsOf(site.type(kSurfaceTypes));
  const uint32_t length = site.vectorLength();
  const Address place = locate(site, 1, length * width / 8, SurfaceBounds::ReadZero);
  Exprs values;
  for (uint32_t index = 0; index < length; ++index) {
    values.push_back((place + index * width / 8).load(width));
  }
  site.writeVector(site.operand(0), values);
}

void lowerSurfaceStore(Site& site) {
  const Type type = site.type(kSurfaceTypes);
  const unsigned bytes = ptx::bitsOf(type) / 8;
  const Exprs values = readLeading(site, site.operand(1), type, site.vectorLength());
  const Address place = locate(site, 0, values.size() * bytes, SurfaceBounds::DropWrite);
  for (size_t index = 0; index < values.size(); ++index) {
    (place + index * bytes).store(values[index]);
  }
}

void lowerSurfaceReduction(Site& site) {
  const SurfaceUpdate& reduction = site.expectRow(kSurfaceUpdates, "an operation");
  const Type type = site.type({Type::U32, Type::S32, Type::B32, Type::U64, Type::S64});
  const Expr value = site.read(1, type);
  const Address place = locate(site, 0, value.width() / 8, SurfaceBounds::DropWrite);
  site.builder().CreateAtomicRMW(ptx::isSigned(type) ? reduction.ofSigned : reduction.ofUnsigned,
                                 place.pointer(), value.get(), llvm::Align(value.width() / 8),
                                 llvm::AtomicOrdering::Monotonic);
}

constexpr std::array kTextureForms = std::to_array<InstructionForm>({
    {"tex", lowerTexture, Guarding::Branch},
    {"tld4", lowerGather, Guarding::Branch},
    {"txq", lowerQuery, Guarding::Branch},
    {"suq", lowerQuery, Guarding::Branch},
    {"suld", lowerSurfaceLoad, Guarding::Branch},
    {"sust", lowerSurfaceStore, Guarding::Branch},
    {"sured", lowerSurfaceReduction, Guarding::Branch},
});

}  // namespace

Family textureInstructions() { return kTextureForms; }

}  // namespace anywarp::compiler::lowering
