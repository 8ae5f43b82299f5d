"""Generates the entry points of libnccl from NCCL's header."""

import re
from pathlib import Path

import emit
import headers
from library import Library
from step import Step, parser


def entry(library: Library, name: str) -> str:
    definition = library.served_by(name)
    if not definition:
        return f'int entry_{name}() noexcept {{ return refuse("{name}"); }}'
    prototype = definition.prototype
    call = f"nccl::{name}({', '.join(prototype.arguments())})"
    body = f"{call}; return ncclSuccess;" if definition.result == "void" else f"return {call};"
    failure = f'failure("{name}")' if prototype.result == "ncclResult_t" else '""'
    return (
        f"{prototype.result} entry_{name}({prototype.declared()}) noexcept {{\n"
        f"  try {{ {body} }} catch (...) {{ return {failure}; }}\n}}"
    )


def entries(library: Library) -> str:
    lines = [emit.BANNER, '#include "api/nccl/call.h"', "namespace anywarp::nccl { namespace {"]
    lines += [entry(library, name) for name in library.exports()]
    lines += ["}", 'extern "C" void* const anywarp_nccl_entries[] = {']
    lines += [f"  (void*)entry_{name}," for name in library.exports()]
    return "\n".join([*lines, "}; }", ""])


def main() -> None:
    arguments = parser(__doc__)
    for option in ("--nccl", "--cuda"):
        arguments.add_argument(option, required=True, type=Path)
    options = arguments.parse_args()

    text = headers.preprocess_cxx(
        options.compiler,
        "#define __CUDA_FP8_H__\n#include <nccl.h>\n",
        [options.nccl, options.cuda],
    )
    library = Library("nccl", "libnccl.so.2", "nccl", headers.prototypes(text, "nccl"))
    # The host's side of the API for kernels, of which only the question of its absence is served.
    for header in (options.nccl / "nccl_device").glob("*.h"):
        found = re.findall(r"NCCL_EXTERN_C [\w ]*ncclResult_t\s+(nccl\w+)\(", header.read_text())
        library.interop |= set(found)
    query = headers.Prototype(
        "ncclCommQueryProperties", "ncclResult_t", ("ncclComm_t", "ncclCommProperties*")
    )
    library.prototypes[query.name] = query

    step = Step(options)
    if step.symbols:
        library.find_definitions(step.symbols)
        step.write("entries.cpp", entries(library))
        step.write("jumps.c", emit.jumps(library))
    else:
        preamble = "#include <nccl.h>\nstruct ncclCommProperties;"
        step.write("nccl_api.h", emit.declarations(library, preamble))


if __name__ == "__main__":
    main()
