#pragma once

#include <string>
#include <vector>

namespace anywarp::cli {

/// Sets the variables that published clients need, where the user has not. `libraries` is the
/// folder of our libraries.
void accommodateClients(const std::string& libraries);

/// Where, in the cache, they are told to keep what they compile.
std::vector<std::string> clientCacheFolders();

}  // namespace anywarp::cli
