"""Generates the entry points of libcupti, and its tables of names, from CUPTI's headers."""

import re
from pathlib import Path

import emit
import headers
from library import Library
from step import API, Step, parser

# The one function whose answer differs between the releases.
_VERSION_QUERY = "cuptiGetVersion"

# NVIDIA's library exports these too, and profilers declare some of them for themselves.
_UNDECLARED = {
    "cuptiActivityEnableBufferSummary",
    "cuptiActivityEnableRawTimestamps",
    "cuptiDisableLibcuda",
    "cuptiDisableNonOverlappingMode",
    "cuptiEnableCigMode",
    "cuptiEnableNonOverlappingMode",
    "cuptiGetGlobalCallbackState",
    "cuptiGetNumContexts",
    "cuptiGetRecommendedBufferSize",
    "cuptiNvtxExtensionInitialize",
    "cuptiNvtxInitialize",
    "cuptiNvtxInitialize2",
    "cuptiOpenACCInitialize",
    "cuptiOpenMpInitialize",
    "cuptiOpenMpInitialize_v2",
    "cuptiStateQuery",
}


def exported_names(include: Path) -> set[str]:
    text = "".join(path.read_text(errors="replace") for path in include.glob("cupti*.h"))
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)
    return set(re.findall(r"\b(?:CUptiResult|CUPTIAPI)[\s*]+(cupti\w+)\s*\(", text)) | _UNDECLARED


def api_version(include: Path) -> str:
    text = (include / "cupti_version.h").read_text()
    return str(re.findall(r"#define CUPTI_API_VERSION (\d+)", text)[0])


def function_rows(includes: list[Path]) -> str:
    """A function keeps its number, but a release may drop or rename it. The last one's name holds."""
    names: dict[tuple[str, int], str] = {}
    for include in includes:
        for api in ("Driver", "Runtime"):
            text = (include / f"cupti_{api.lower()}_cbid.h").read_text()
            for name, number in re.findall(r"_TRACE_CBID_(_*cu\w+)\s*=\s*(\d+)", text):
                names[api, int(number)] = name
    rows = [(re.sub(r"_v\d{4,5}$", "", name), -n, api, name) for (api, n), name in names.items()]
    return emit.BANNER + "".join(
        f'{{"{function}", api::Api::{api}, {-negated}, "{name}"}},\n'
        for function, negated, api, name in sorted(rows)
    )


def result_rows(includes: list[Path]) -> str:
    text = "".join((include / "cupti_result.h").read_text() for include in includes)
    found = re.findall(r"\b(CUPTI_SUCCESS|CUPTI_ERROR_\w+)\s*=\s*(\d+)\b", text)
    return emit.error_names({int(number): name for name, number in found})


def entry(library: Library, name: str) -> str:
    definition = library.definitions.get(name)
    if not definition:
        return f'CUptiResult entry_{name}() noexcept {{ return refuse("{name}"); }}'
    prototype = definition.prototype
    call = f"cupti::{name}({', '.join(prototype.arguments())})"
    result = call if name == "cuptiGetLastError" else f"noted({call})"
    return (
        f"CUptiResult entry_{name}({prototype.declared()}) noexcept {{\n"
        f'  try {{ return {result}; }} catch (...) {{ return failure("{name}"); }}\n}}'
    )


def write_entries(step: Step, library: Library, includes: dict[str, Path]) -> None:
    exports = {release: exported_names(include) for release, include in includes.items()}
    common = sorted(set().union(*exports.values()) - {_VERSION_QUERY})
    table = common + [_VERSION_QUERY + release for release in includes]
    lines = [emit.BANNER, '#include "api/cupti/call.h"', "namespace anywarp::cupti { namespace {"]
    lines += [entry(library, name) for name in common]
    for release, include in includes.items():
        query = _VERSION_QUERY + release
        lines.append(
            f"CUptiResult entry_{query}(uint32_t* output) noexcept {{\n"
            f"  return storeVersion(output, {api_version(include)});\n}}"
        )
        rows = [(_VERSION_QUERY, table.index(query), True)]
        served = library.definitions
        rows += [(n, table.index(n), n in served) for n in common if n in exports[release]]
        step.write(f"cupti{release}/jumps.c", emit.jump_table(library.key, rows))
    lines += ["}", 'extern "C" [[gnu::visibility("default")]]']
    lines.append(f"void* const anywarp_{library.key}_entries[] = {{")
    lines += [f"  (void*)entry_{name}," for name in table]
    step.write("cupti/entries.cpp", "\n".join([*lines, "}; }", ""]))


def main() -> None:
    arguments = parser(__doc__)
    for option in ("--cuda", "--cupti12", "--cupti13"):
        arguments.add_argument(option, required=True, type=Path)
    options = arguments.parse_args()
    includes = {"12": options.cupti12, "13": options.cupti13}

    source = (API / "cupti/prototypes.h").read_text()
    text = headers.preprocess_cxx(options.compiler, source, [options.cupti13, options.cuda])
    library = Library("cupti", "libcupti.so", "cupti", headers.prototypes(text, "cupti"))

    step = Step(options)
    if step.symbols:
        library.find_definitions(step.symbols)
        write_entries(step, library, includes)
        return
    preamble = '#include "driver_api.h"\n#include "api/cupti/prototypes.h"'
    step.write("cupti/cupti_api.h", emit.declarations(library, preamble))
    step.write("cupti/cupti_functions.inc", function_rows(list(includes.values())))
    step.write("cupti/cupti_results.inc", result_rows(list(includes.values())))


if __name__ == "__main__":
    main()
