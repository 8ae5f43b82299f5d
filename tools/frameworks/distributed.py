"""What each rank of check_nccl.py does. Usage: distributed.py MODE FILE"""

import itertools
import json
import os
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.fsdp import fully_shard

BATCH = 48  # of all ranks together


def train(mode: str, result: Path) -> None:
    rank, size = (0, 1) if mode == "alone" else (dist.get_rank(), dist.get_world_size())
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(64, 300), nn.Tanh(), nn.Linear(300, 10)).cuda()
    trained = model
    if mode == "fsdp":
        fully_shard(model)
    elif mode != "alone":
        trained = nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)
    for step in itertools.count() if mode == "forever" else range(20):
        inputs, targets = (torch.randn(BATCH, width)[rank::size].cuda() for width in (64, 10))
        optimizer.zero_grad()
        nn.functional.mse_loss(trained(inputs), targets).backward()
        optimizer.step()
        if mode == "forever" and step == 5:
            print("training", flush=True)
    weights = [each.full_tensor() if mode == "fsdp" else each for each in model.parameters()]
    if rank == 0:
        result.write_text(json.dumps(torch.cat([each.flatten() for each in weights]).tolist()))


def exchange(result: Path) -> None:
    """Each of torch.distributed's operations, among three ranks."""
    rank = dist.get_rank()

    def of(*values: float, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return torch.tensor(values, dtype=dtype, device="cuda")

    for dtype in torch.bfloat16, torch.half, torch.double, torch.int64:
        dist.all_reduce(mean := of(2 * rank, dtype=dtype), dist.ReduceOp.AVG)
        assert mean.item() == 2
    dist.all_to_all_single(swapped := of(0, 0, 0), of(0, 1, 2) + 10 * rank)
    assert swapped.tolist() == [rank, 10 + rank, 20 + rank]
    dist.reduce_scatter_tensor(share := of(0), of(1, 2, 3))
    dist.gather(share, parts := [of(0), of(0), of(0)] if rank == 1 else None, dst=1)
    dist.scatter(share, parts and parts[::-1], src=1)
    assert share.item() == 9 - 3 * rank
    ring = [
        dist.P2POp(dist.isend, of(rank), (rank + 1) % 3),
        dist.P2POp(dist.irecv, share, (rank + 2) % 3),
    ]
    for work in dist.batch_isend_irecv(ring):
        work.wait()
    assert share.item() == (rank + 2) % 3
    pair = dist.new_group([0, 2])
    if rank != 1:
        dist.all_reduce(share, group=pair)
        (dist.send if rank == 0 else dist.recv)(share, 2 - rank)
        assert share.item() == 3
    dist.all_gather_object(names := [None] * 3, f"rank {rank}")
    dist.barrier()
    if rank == 0:
        result.write_text(json.dumps(names))


def race(result: Path) -> None:
    """Sums 64 MB through each back end in turns. Gloo has it in the host's memory."""
    gloo = dist.new_group(backend="gloo")
    count = 16 << 20
    contestants = [(None, torch.empty(count, device="cuda")), (gloo, torch.empty(count))]
    times: list[list[float]] = [[], []]
    for _ in range(12):
        for (group, values), own in zip(contestants, times, strict=True):
            values.fill_(dist.get_rank() + 1)
            torch.cuda.synchronize()
            time.sleep(0.1)  # threads spin for a while after their work
            dist.barrier(gloo)
            start = time.perf_counter()
            dist.all_reduce(values, group=group)
            torch.cuda.synchronize()
            own.append(time.perf_counter() - start)
            assert bool((values == 3).all())
    if dist.get_rank() == 0:
        result.write_text(json.dumps([own[1:] for own in times]))


def main() -> None:
    mode, result = sys.argv[1], Path(sys.argv[2])
    if mode != "alone":
        device = int(os.environ.get("LOCAL_RANK", "0")) % torch.cuda.device_count()
        torch.cuda.set_device(device)
        # With a device, it starts at once, and makes its groups by splitting.
        dist.init_process_group("nccl", device_id=device if mode == "exchange" else None)
    if mode in ("race", "exchange"):
        (race if mode == "race" else exchange)(result)
    else:
        train(mode, result)
    if mode != "alone":
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
