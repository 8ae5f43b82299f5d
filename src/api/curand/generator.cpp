#include <utility>

#include "api/curand/arguments.h"
#include "math/random/portable/sobol.h"

namespace anywarp::math::curand {
namespace {

using Shape = Distribution::Shape;

struct PseudorandomKind {
  curandRngType_t type;
  Engine engine;
  int64_t ways;
  int64_t legacyWays;
};

constexpr auto kPseudorandomKinds = std::to_array<PseudorandomKind>({
    {CURAND_RNG_PSEUDO_DEFAULT, Engine::Xorwow, 4096, 4096},
    {CURAND_RNG_PSEUDO_XORWOW, Engine::Xorwow, 4096, 4096},
    {CURAND_RNG_PSEUDO_MRG32K3A, Engine::Mrg32k3a, 81920, 4096},
    {CURAND_RNG_PSEUDO_PHILOX4_32_10, Engine::Philox, 65536, 65536},
    {CURAND_RNG_PSEUDO_MTGP32, Engine::Twister, 512, 512},
    {CURAND_RNG_PSEUDO_MT19937, Engine::Twister, 512, 512},
});

void expectType(bool holds, std::string_view reason) {
  if (!holds) {
    fail(Status::NotSupported, "{}", reason);
  }
}

const PseudorandomKind& kindOf(curandRngType_t type) {
  const auto* kind = std::ranges::find(kPseudorandomKinds, type, &PseudorandomKind::type);
  expectType(kind != kPseudorandomKinds.end(), "that is not a type of pseudorandom generator");
  return *kind;
}

bool isPhilox(const Generator& generator) {
  return generator.type == CURAND_RNG_PSEUDO_PHILOX4_32_10;
}

bool hasOffset(const Generator& generator) {
  return generator.isQuasirandom() || kindOf(generator.type).engine != Engine::Twister;
}

bool takesOrder(const Generator& generator, curandOrdering_t order) {
  if (generator.isQuasirandom()) {
    return order == CURAND_ORDERING_QUASI_DEFAULT;
  }
  switch (order) {
    case CURAND_ORDERING_PSEUDO_DEFAULT:
    case CURAND_ORDERING_PSEUDO_LEGACY:
      return true;
    case CURAND_ORDERING_PSEUDO_BEST:
      return generator.type != CURAND_RNG_PSEUDO_MT19937 || !generator.onHost;
    case CURAND_ORDERING_PSEUDO_SEEDED:
      return kindOf(generator.type).engine == Engine::Xorwow;
    case CURAND_ORDERING_PSEUDO_DYNAMIC:
      return generator.type != CURAND_RNG_PSEUDO_MT19937 && !generator.onHost;
    default:
      return false;
  }
}

std::shared_ptr<Sequence> startSequence(const Generator& generator) {
  if (generator.isQuasirandom()) {
    const bool scrambled = generator.type == CURAND_RNG_QUASI_SCRAMBLED_SOBOL32 ||
                           generator.type == CURAND_RNG_QUASI_SCRAMBLED_SOBOL64;
    return Sequence::from({.engine = generator.isWide() ? Engine::Sobol64 : Engine::Sobol32,
                           .ways = generator.dimensions,
                           .offset = generator.offset,
                           .scrambled = scrambled});
  }
  const PseudorandomKind& kind = kindOf(generator.type);
  return Sequence::from(
      {kind.engine, generator.order == CURAND_ORDERING_PSEUDO_LEGACY ? kind.legacyWays : kind.ways,
       generator.offset != 0 ? generator.offset : generator.wordsTaken, generator.seed});
}

/// As NVIDIA's counts: a turn of Philox is one step here, although an offset counts its words.
void moveOffsetOn(Generator& generator, uint64_t steps) {
  if (isPhilox(generator)) {
    steps += generator.wordsTaken;
    generator.wordsTaken = steps % 4;
    steps /= 4;
  }
  generator.offset += hasOffset(generator) ? steps : 0;
}

/// The sequence starts again from the offset, unless the setting has that value already.
template <typename T>
void change(Generator& generator, T Generator::* setting, std::type_identity_t<T> value) {
  if (std::exchange(generator.*setting, value) != value) {
    generator.sequence.reset();
  }
}

int64_t numbersDrawnTogether(const Generator& generator, const Distribution& distribution) {
  if (generator.isQuasirandom()) {
    return generator.dimensions;
  }
  const Engine engine = kindOf(generator.type).engine;
  return distribution.isNormal() && (engine == Engine::Xorwow || engine == Engine::Mrg32k3a) ? 2
                                                                                             : 1;
}

void draw(Generator& generator, const Distribution& distribution, void* output, size_t size) {
  const auto count = static_cast<int64_t>(size);
  expect(count == 0 || (count > 0 && output != nullptr));
  const int64_t unit = numbersDrawnTogether(generator, distribution);
  if (count % unit != 0) {
    throw LibraryStatus{CURAND_STATUS_LENGTH_NOT_MULTIPLE,
                        formatted("the count is not a multiple of {}", unit)};
  }
  if (count == 0) {
    return;
  }
  if (!generator.onHost) {
    const Capabilities& device = generator.stream.capabilities();
    change(generator, &Generator::gpu, device.reachesHostMemory ? nullptr : &device);
  }
  if (!generator.sequence) {
    generator.sequence = startSequence(generator);
    if (isPhilox(generator) && generator.offset != 0) {
      generator.wordsTaken = generator.offset % 4;
    }
  }
  if (generator.onHost) {
    generator.sequence->draw(distribution, output, count);
  } else {
    dispatch(generator.stream, Draw{generator.sequence,
                                    &generator.memory,
                                    distribution,
                                    {distribution.type, addressOf(output), count}});
  }
  moveOffsetOn(generator, count / unit);
}

}  // namespace

constinit const StatusCodes kStatusCodes{
    CURAND_STATUS_OUT_OF_RANGE, CURAND_STATUS_NOT_INITIALIZED, CURAND_STATUS_ALLOCATION_FAILED,
    CURAND_STATUS_TYPE_ERROR,   CURAND_STATUS_LAUNCH_FAILURE,  CURAND_STATUS_INTERNAL_ERROR};

Generator& decode(curandGenerator_t generator) { return *handles<Generator>().get(generator); }

void getVersion(Version version, int* output) { pointee(output) = version.number(1000); }
SERVE_BY_RELEASE(curandGetVersion, getVersion);

void getProperty(Version version, libraryPropertyType part, int* output) {
  pointee(output) = version.property(part);
}
SERVE_BY_RELEASE(curandGetProperty, getProperty);

void create(bool onHost, NewHandle output, curandRngType_t type) {
  if (type < CURAND_RNG_QUASI_DEFAULT || type > CURAND_RNG_QUASI_SCRAMBLED_SOBOL64) {
    kindOf(type);
  }
  if (!onHost) {
    openDevice();
  }
  output.hold(Generator{type, onHost});
}
SERVE(curandCreateGenerator, unlessNull(create, CURAND_STATUS_NOT_INITIALIZED), false);
SERVE(curandCreateGeneratorHost, unlessNull(create, CURAND_STATUS_NOT_INITIALIZED), true);

void destroy(Generator& generator) { handles<Generator>().remove(&generator); }
SERVE(curandDestroyGenerator, destroy);

void setStream(Generator& generator, cudaStream_t stream) { generator.stream = Stream(stream); }
SERVE(curandSetStream, setStream);

void setSeed(Generator& generator, uint64_t seed) {
  expectType(!generator.isQuasirandom(), "a quasirandom generator has no seed");
  change(generator, &Generator::seed, seed);
}
SERVE(curandSetPseudoRandomGeneratorSeed, setSeed);

void setOffset(Generator& generator, uint64_t offset) {
  expectType(hasOffset(generator), "a Mersenne Twister has no offset");
  change(generator, &Generator::offset, offset);
  change(generator, &Generator::wordsTaken, isPhilox(generator) ? offset % 4 : 0);
}
SERVE(curandSetGeneratorOffset, setOffset);

void setOrder(Generator& generator, curandOrdering_t order) {
  expect(takesOrder(generator, order));
  change(generator, &Generator::order, order);
}
SERVE(curandSetGeneratorOrdering, setOrder);

void setDimensions(Generator& generator, unsigned dimensions) {
  expectType(generator.isQuasirandom(), "a pseudorandom generator has no dimensions");
  expect(dimensions >= 1 && dimensions <= kSobolDimensions);
  change(generator, &Generator::dimensions, dimensions);
}
SERVE(curandSetQuasiRandomGeneratorDimensions, setDimensions);

/// The next draw makes them.
void generateSeeds(Generator& generator) { generator.sequence.reset(); }
SERVE(curandGenerateSeeds, generateSeeds);

void generateBits(Type type, Generator& generator, void* output, size_t count) {
  expectType(count == 0 || generator.isWide() == (type == Type::I64),
             "the generator has words of another width");
  draw(generator, {Shape::Bits, type}, output, count);
}
SERVE(curandGenerate, generateBits, Type::I32);
SERVE(curandGenerateLongLong, generateBits, Type::I64);

void generateUniform(Type type, Generator& generator, void* output, size_t count) {
  draw(generator, {Shape::Uniform, type}, output, count);
}
SERVE(curandGenerateUniform, generateUniform, Type::F32);
SERVE(curandGenerateUniformDouble, generateUniform, Type::F64);

void generateNormal(Type type, Generator& generator, void* output, size_t count, double mean,
                    double deviation) {
  draw(generator, {Shape::Normal, type, mean, deviation}, output, count);
}
SERVE(curandGenerateNormal, generateNormal, Type::F32);
SERVE(curandGenerateNormalDouble, generateNormal, Type::F64);

void generateLogNormal(Type type, Generator& generator, void* output, size_t count, double mean,
                       double deviation) {
  draw(generator, {Shape::LogNormal, type, mean, deviation}, output, count);
}
SERVE(curandGenerateLogNormal, generateLogNormal, Type::F32);
SERVE(curandGenerateLogNormalDouble, generateLogNormal, Type::F64);

void generatePoisson(Generator& generator, void* output, size_t count, double mean) {
  expect(count == 0 || (mean > 0 && mean <= 400000));
  draw(generator, {Shape::Poisson, Type::I32, mean}, output, count);
}
SERVE(curandGeneratePoisson, generatePoisson);

void generatePoissonBy(Generator& generator, void* output, size_t count, double mean,
                       Unused /*method*/) {
  generatePoisson(generator, output, count, mean);
}
SERVE(curandGeneratePoissonMethod, generatePoissonBy);

}  // namespace anywarp::math::curand
