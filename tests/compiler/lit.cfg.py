"""Each file here is a small input for `anywarp-compile --pass`, and what must hold of the output.

The variables ANYWARP_COMPILE, LLVM_TOOLS and OUTPUT_FOLDER come from CMakeLists.txt.
"""

import os
import shlex

import lit.formats

suite = globals()["config"]  # lit supplies it
suite.name = "compiler"
suite.test_format = lit.formats.ShTest()
suite.suffixes = [".ll", ".ptx"]
suite.test_source_root = os.path.dirname(__file__)
suite.test_exec_root = os.environ["OUTPUT_FOLDER"]
suite.environment["PATH"] = os.pathsep.join([os.environ["LLVM_TOOLS"], os.environ["PATH"]])
# The expected code must not depend on the machine that runs the tests.
suite.environment["ANYWARP_CPU"] = "x86-64-v3"
suite.substitutions.append(("%run", shlex.quote(os.environ["ANYWARP_COMPILE"]) + " --pass"))
