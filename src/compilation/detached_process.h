#pragma once

namespace anywarp {

/// Starts a process that the program does not notice: it is not its child, so it raises no SIGCHLD
/// and answers no wait(); it is outside its terminal's signals; and it holds none of its files but
/// standard error. `channel` becomes its standard input and output.
///
/// Both lists end with null, and the first argument is the path. Returns 0 or an errno value.
int startDetached(const char* const* arguments, const char* const* environment, int channel);

}  // namespace anywarp
