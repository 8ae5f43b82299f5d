// Sobol's tables, for kernels that use curand_kernel.h. Each is made when first asked for.
#include "api/curand/arguments.h"
#include "math/random/portable/sobol.h"

namespace anywarp::math::curand {
namespace {

template <typename Word, bool kScrambled>
struct SobolTables {
  static constexpr int kBits = 8 * sizeof(Word);

  SobolTables() {
    for (int64_t index = 0; index < kSobolDimensions; ++index) {
      const SobolDimension dimension(index, kScrambled);
      for (int bit = 0; bit < kBits; ++bit) {
        directions.push_back(static_cast<Word>(dimension.directions[bit] >> (64 - kBits)));
      }
      shifts.push_back(static_cast<Word>(dimension.shift >> (64 - kBits)));
    }
  }

  std::vector<Word> directions;
  std::vector<Word> shifts;
};

/// `plain` is the set that is not scrambled, and the next one is.
template <typename Word, typename Row>
void getDirections(Row** table, curandDirectionVectorSet_t set, int plain) {
  expect(set == plain || set == plain + 1);
  pointee(table) = reinterpret_cast<Row*>(
      set == plain ? processWide<SobolTables<Word, false>>().directions.data()
                   : processWide<SobolTables<Word, true>>().directions.data());
}

}  // namespace

void getNarrowDirections(curandDirectionVectors32_t** table, curandDirectionVectorSet_t set) {
  getDirections<unsigned>(table, set, CURAND_DIRECTION_VECTORS_32_JOEKUO6);
}
SERVE(curandGetDirectionVectors32, getNarrowDirections);

void getWideDirections(curandDirectionVectors64_t** table, curandDirectionVectorSet_t set) {
  getDirections<unsigned long long>(table, set, CURAND_DIRECTION_VECTORS_64_JOEKUO6);
}
SERVE(curandGetDirectionVectors64, getWideDirections);

void getNarrowShifts(unsigned** table) {
  pointee(table) = processWide<SobolTables<unsigned, true>>().shifts.data();
}
SERVE(curandGetScrambleConstants32, getNarrowShifts);

void getWideShifts(unsigned long long** table) {
  pointee(table) = processWide<SobolTables<unsigned long long, true>>().shifts.data();
}
SERVE(curandGetScrambleConstants64, getWideShifts);

}  // namespace anywarp::math::curand
