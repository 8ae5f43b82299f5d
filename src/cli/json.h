#pragma once

#include <nlohmann/json.hpp>

namespace anywarp::cli {

using Json = nlohmann::ordered_json;

/// A path or a name may hold bytes that are not UTF-8.
inline std::string textOf(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace anywarp::cli
