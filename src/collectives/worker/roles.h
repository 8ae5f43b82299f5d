// What a worker can be. `program` is the socket to the process that started it.
#pragma once

#include "support/file.h"

namespace anywarp::collectives {

void serveAsHub(const File& program);
void serveAsRank(const File& program);

/// For a worker that may outlast its program, whose caller may be waiting for the end of the pipe.
void releaseStandardError();

}  // namespace anywarp::collectives
