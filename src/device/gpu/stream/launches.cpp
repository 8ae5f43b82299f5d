#include "device/gpu/stream/launches.h"

#include <algorithm>

namespace anywarp::gpu {
namespace {

Dim3 blockNumbered(uint64_t number, Dim3 grid) {
  const uint64_t row = number / grid.x;
  return {static_cast<uint32_t>(number % grid.x), static_cast<uint32_t>(row % grid.y),
          static_cast<uint32_t>(row / grid.y)};
}

}  // namespace

std::string GpuKernel::obstacleTo(const Launch& launch) const {
  try {
    prepare(launch);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

GridPart partAt(const Dispatch& dispatch, Dim3 first, uint64_t blocks) {
  GridPart part{first};
  blocks = std::min(blocks, dispatch.mostBlocks);
  // Only a whole row is followed by another, and only a whole slice by another.
  for (uint32_t Dim3::* axis : {&Dim3::x, &Dim3::y, &Dim3::z}) {
    const uint32_t extent = dispatch.grid.*axis;
    part.size.*axis =
        std::min<uint64_t>({extent - first.*axis, dispatch.longestPart.*axis, blocks});
    if (part.size.*axis != extent) {
      break;
    }
    blocks /= extent;
  }
  return part;
}

void recordLaunch(Feed& feed, const std::shared_ptr<const Dispatch>& dispatch, Workload workload) {
  const Specification& specification = feed.channel().hardware.specification();
  const uint64_t width = specification.capabilities.multiprocessors;
  const uint64_t stagingBytes = dispatch->readsArgumentsFromMemory ? dispatch->arguments.size() : 0;
  const uint64_t total = dispatch->grid.count();
  for (uint64_t done = 0; done < total;) {
    // What limits a part for good counts as the grid's end, or each would be taken for a new size.
    const Dim3 first = blockNumbered(done, dispatch->grid);
    const uint64_t reach = partAt(*dispatch, first, UINT64_MAX).size.count();
    const Pace::Advice advice = specification.hasWatchdog
                                    ? dispatch->kernel->pace.advise(workload, reach, width)
                                    : Pace::Advice{.blocks = reach};
    const GridPart part = partAt(*dispatch, first, advice.blocks);
    const Demand demand{Engine::Compute, advice.nanoseconds, stagingBytes};
    done += part.size.count();
    if (!advice.measure) {
      feed.open(demand).dispatch(dispatch, part);
      continue;
    }
    feed.flush();
    feed.open(demand).dispatchMeasured(dispatch, part, workload);
    feed.flush();
    if (advice.wait && done < total) {
      feed.drain();
    }
  }
  // The texts that it prints are read afterwards, before anything else can change them.
  if (dispatch->prints) {
    feed.drain();
  }
}

}  // namespace anywarp::gpu
