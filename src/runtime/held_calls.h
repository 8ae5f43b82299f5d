// A library may hold back a stream's last calls, to run them together with the next ones. Whatever
// is ordered after them, or waits for them, releases them first.
#pragma once

#include <functional>
#include <memory>

#include "runtime/library_services.h"

namespace anywarp {

class Context;
class Stream;

void holdCalls(std::shared_ptr<Stream> stream, std::unique_ptr<HeldCalls> calls);
/// If the stream holds any. `visit` may submit work to it.
void visitHeldCalls(const Stream& stream, const std::function<void(HeldCalls&)>& visit);

/// Those of the stream, and of the streams that it waits for.
void releaseHeldCalls(const Stream& stream);
void releaseHeldCalls(const Context& context);

/// The stream whose held calls this thread is visiting or releasing, or null.
Stream* streamOfHeldCalls();

}  // namespace anywarp
