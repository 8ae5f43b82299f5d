// Launches the kernels of pseudorandom.cu, sobol.cu and poisson.cu.
#include <optional>

#include "math/kernels/launch.h"
#include "math/kernels/scratch.h"
#include "math/kernels/upload.h"
#include "math/random/interleaving.h"
#include "math/random/kernels/parameters.h"

namespace anywarp::math {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays)
constexpr char kPseudorandomPtx[]{
#embed "random/pseudorandom.ptx" suffix(, 0)
};
constexpr char kSobolPtx[]{
#embed "random/sobol.ptx" suffix(, 0)
};
constexpr char kPoissonPtx[]{
#embed "random/poisson.ptx" suffix(, 0)
};
// NOLINTEND(modernize-avoid-c-arrays)

template <typename T>
constexpr Type kTypeOfReals = std::is_same_v<T, float> ? Type::F32 : Type::F64;

/// They take far longer to make than a launch does, so the thread keeps its latest.
template <typename Source>
const FirstRound<Source>& firstRoundOf(const Sequence& sequence) {
  thread_local std::optional<FirstRound<Source>> round;
  thread_local uint64_t number = 0;
  if (number != sequence.number) {
    round.emplace(sequence.start);
    number = sequence.number;
  }
  return *round;
}

template <typename Source, typename T>
void launchTurns(const Stream& stream, const Draw& draw, const Reals<T>& reals) {
  constexpr int64_t kNormalsInTurn =
      std::tuple_size_v<decltype(normalsOf(std::declval<Source&>(), reals))>;
  constexpr std::array kNames{"Xorwow", "Mrg32k3a", "Philox", "Twister"};
  const SequenceStart& start = draw.sequence->start;
  const char* name = kNames.at(static_cast<size_t>(start.engine));
  require(start.ways % kEnginesInBlock == 0, "the engines fill their blocks");
  const Blocks blocks{start.ways / kEnginesInBlock, 1, kEnginesInBlock};
  const Address groups = draw.memory->state(stream, blocks.width * sizeof(EngineGroup<Source>));
  const FirstRound<Source>& round = firstRoundOf<Source>(*draw.sequence);
  launch(stream, {kPseudorandomPtx, formatted("start{}", name), Type::I32}, blocks,
         StartDrawParameters<Source>{
             groups, draw.sequence->number, start.ways, draw.output.size,
             draw.distribution.isNormal() ? kNormalsInTurn : kWordsInTurn<Source>, round.place,
             round.seeds});
  launch(stream, {kPseudorandomPtx, formatted("draw{}", name), kTypeOfReals<T>}, blocks,
         DrawParameters<T>{groups, draw.output.data, start.ways, draw.output.size, reals});
}

template <typename T>
void launchSobol(const Stream& stream, const Draw& draw, const Reals<T>& reals) {
  const SequenceStart& start = draw.sequence->start;
  const int64_t points = draw.output.size / start.ways;
  const Address place = draw.memory->state(stream, sizeof(SobolPlace));
  const Address table = draw.memory->sobolTable(stream, start.ways, start.scrambled);
  const int threads = points > 32 * SobolParameters<T>::kPointsInThread ? kBlockThreads : 32;
  launch(stream, {kSobolPtx, "startSobol", Type::I32}, {1, 1, 1},
         StartSobolParameters{place, draw.sequence->number, start.offset, points});
  launch(stream, {kSobolPtx, "drawSobol", kTypeOfReals<T>},
         {piecesOf(points, threads * SobolParameters<T>::kPointsInThread), start.ways, threads},
         SobolParameters<T>{{place, draw.output.data, start.ways, points, reals},
                            table,
                            start.engine == Engine::Sobol64,
                            draw.output.type == Type::I64});
}

template <typename T>
void launchDraw(const Stream& stream, const Draw& draw, const Reals<T>& reals) {
  if (draw.sequence->start.isQuasirandom()) {
    launchSobol(stream, draw, reals);
  } else {
    withEngine(draw.sequence->start.engine, [&]<typename Source>(std::type_identity<Source>) {
      launchTurns<Source>(stream, draw, reals);
    });
  }
}

void launchPoisson(const Stream& stream, const Draw& draw) {
  const PoissonTable table(draw.distribution.mean);
  const std::vector<uint32_t> thresholds = table.thresholds();
  const std::span bytes = std::as_bytes(std::span(thresholds));
  const Scratch room(stream, std::ssize(bytes));
  upload(stream, bytes, room.address());
  launchDraw(stream, draw, Reals<float>{DistributionShape::Bits});
  launch(stream, {kPoissonPtx, "poisson", Type::I32}, {piecesOf(draw.output.size, kBlockThreads)},
         PoissonParameters{draw.output.data, draw.output.size, room.address(),
                           static_cast<uint32_t>(thresholds.size()), table(0)});
}

}  // namespace

void Draw::launchKernels(const Stream& stream) const {
  if (distribution.shape == DistributionShape::Poisson) {
    launchPoisson(stream, *this);
  } else if (distribution.type == Type::F64) {
    launchDraw(stream, *this, distribution.reals<double>());
  } else {
    launchDraw(stream, *this, distribution.reals<float>());
  }
}

}  // namespace anywarp::math
