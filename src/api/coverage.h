// Marks for the definitions of functions that do less than their names say. The generator finds
// them in the objects' symbol tables, for docs/coverage.md and for `anywarp inspect`.
#pragma once

/// It checks its arguments and succeeds, but tunes hardware that is not there.
#define NO_EFFECT [[gnu::section("anywarp_no_effect")]]
/// It answers "not supported", in a way of its own.
#define REFUSES [[gnu::section("anywarp_refuses")]]
