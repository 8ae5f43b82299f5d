"""A platform plug-in, as no variable can set these defaults of vLLM's.

The kernels in its wheel have no PTX. It also has them in PyTorch and Triton, and those run.
"""


def platform() -> str:
    # vLLM calls this while it is being imported, when its platforms cannot yet be.
    return "anywarp_vllm_platform.AnywarpPlatform"
