#include "support/error.h"

namespace anywarp {
namespace {

std::string_view baseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

InternalError::InternalError(std::string_view message, std::source_location where)
    : std::logic_error(formatted("internal error at {}:{}: {}. Please report this as a bug.",
                                 baseName(where.file_name()), where.line(), message)) {}

}  // namespace anywarp
