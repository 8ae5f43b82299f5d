"""torch.profiler, against what the program is known to do and against CUDA's events."""

import json
import tempfile
from pathlib import Path
from typing import Any

import torch
from checks import check, expect
from torch.autograd import DeviceType
from torch.profiler import ProfilerActivity, profile, record_function


def work(side: Any) -> float:
    """Returns the microseconds that events give for its longest kernel."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    with record_function("whole"):
        x = torch.ones(1024, 1024).cuda()
        y = x + x
        start.record()
        product = x @ y
        end.record()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            product.sin().cpu()
    torch.cuda.synchronize()
    return float(start.elapsed_time(end) * 1000)


def traced_events(session: Any) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.json")
        session.export_chrome_trace(str(path))
        return list(json.loads(path.read_text())["traceEvents"])


def check_session(side: Any) -> str:
    with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as session:
        by_events = work(side)
    on_host = [event for event in session.events() if event.device_type == DeviceType.CPU]
    found = {event.name: event.kernels for event in on_host if event.kernels}
    for operator, part in ("add", "CUDAFunctor_add"), ("sin", "sin_kernel"), ("mm", "gemm"):
        names = [kernel.name for kernel in found.get(f"aten::{operator}", [])]
        expect(any(part in name for name in names), f"aten::{operator} has the kernels {names}")

    events = traced_events(session)
    on_device = [event for event in events if event.get("cat") in ("kernel", "gpu_memcpy")]
    copies = [(it["name"][:11], it["args"]["bytes"]) for it in on_device if "bytes" in it["args"]]
    expect(
        copies == [("Memcpy HtoD", 4 << 20), ("Memcpy DtoH", 4 << 20)], f"the copies are {copies}"
    )
    expect(len({event["args"]["stream"] for event in on_device}) == 2, "there are not two streams")
    calls = {it["args"]["correlation"]: it for it in events if it.get("cat") == "cuda_runtime"}
    for event in on_device:
        if "gemm" not in event["name"]:
            call = calls[event["args"]["correlation"]]
            expect(call["name"] in ("cudaLaunchKernel", "cudaMemcpyAsync"), call["name"])
            expect(call["ts"] <= event["ts"], f"{event['name']} starts before its call")

    by_profiler = sum(kernel.duration for kernel in found["aten::mm"])
    return expect(
        0.5 * by_events < by_profiler < 1.05 * by_events,
        f"a product takes {by_profiler:.0f} us, and {by_events:.0f} us between events",
    )


@check
def profiler() -> str:
    side = torch.cuda.Stream()
    work(side)
    check_session(side)
    return check_session(side)  # a process may be profiled again
