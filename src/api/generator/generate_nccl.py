"""Generates the entry points of libnccl from NCCL's header."""

import argparse
import re
from pathlib import Path

import emit
import headers
from generate import API, Generator
from library import Library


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", required=True, help="a C compiler, to preprocess with")
    for option in ("--nccl", "--cuda", "--output"):
        parser.add_argument(option, required=True, type=Path)
    options = parser.parse_args()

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
    library.scan(sorted((API / "nccl").glob("*.cpp")))

    generator = Generator(options.compiler, options.output)
    preamble = "#include <nccl.h>\nstruct ncclCommProperties;"
    generator.write("nccl_api.h", emit.declarations(library, preamble))
    generator.write("entries.cpp", entries(library))
    generator.write("jumps.c", emit.jumps(library))


if __name__ == "__main__":
    main()
