// A program may exit while streams have work. The vendor's driver must not be torn down under them.
#pragma once

namespace anywarp::gpu {

class ManagedMemory;

void countBusyStreams(int change);

/// Has exit() wait a few seconds for that count to reach zero, and then bring that memory home for
/// the program's exit handlers. Call it once the driver is loaded.
void finishWorkAtExit(ManagedMemory& managed);

}  // namespace anywarp::gpu
