// Invalidations and write-backs.
#include "decode/families.h"
#include "decode/table.h"
#include "memory/spaces.h"

namespace simulator {
namespace {

enum class CacheAction : uint8_t { None, Invalidate, InvalidateOuter, InvalidateScope, WriteBack };

void writeBackUnit(Wave& wave) {
  const uint64_t ticket = wave.waits.issue(wave.storeCounter());
  for (Cache::Line* line : wave.vectorCache->dirtyLines()) {
    wave.held.hold(*wave.vectorCache, *line, ticket);
  }
}

}  // namespace

Decoded decodeCacheControl(Statement& statement) {
  static const Table<CacheAction> kActions{
      {"buffer_invl2", CacheAction::None},
      {"buffer_wbinvl1 buffer_wbinvl1_vol buffer_gl0_inv", CacheAction::Invalidate},
      {"buffer_gl1_inv", CacheAction::InvalidateOuter},
      {"buffer_inv global_inv", CacheAction::InvalidateScope},
      {"buffer_wbl2 global_wb global_wbinv", CacheAction::WriteBack},
  };
  const CacheAction* action = kActions.find(statement.name());
  if (action == nullptr) {
    return nullptr;
  }
  const Reach scope = Policy::take(statement).reach;
  switch (*action) {
    case CacheAction::None:
      return instruction([](Wave&) {});
    case CacheAction::Invalidate:
      return instruction([](Wave& wave) { wave.vectorCache->invalidate(Reach::Outer); });
    case CacheAction::InvalidateOuter:
      return instruction([](Wave& wave) { wave.vectorCache->invalidateOnlyOuter(); });
    case CacheAction::InvalidateScope:
      return instruction([scope](Wave& wave) {
        wave.waits.issue(Counter::Load);
        wave.vectorCache->invalidate(scope);
      });
    case CacheAction::WriteBack:
      break;
  }
  const Reach invalidated = statement.name() == "global_wbinv" ? scope : Reach::Nearest;
  return instruction([invalidated](Wave& wave) {
    writeBackUnit(wave);
    wave.vectorCache->invalidate(invalidated);
  });
}

}  // namespace simulator
