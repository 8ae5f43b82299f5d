#pragma once

#include <string>

namespace anywarp::cli {

/// Sets the variables that published clients need, where the user has not. `libraries` is the
/// folder of our libraries.
void accommodateClients(const std::string& libraries);

}  // namespace anywarp::cli
