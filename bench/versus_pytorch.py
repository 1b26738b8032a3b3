#!/usr/bin/env python3
"""Times in PyTorch the kernels that bench_gpu_kernels timed, and one eager prefill of a whole Llama.

Reads that program's CSV, and prints it with PyTorch's time beside ours. Needs only torch.
"""

import argparse
import csv
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch.nn import functional

GPU = torch.cuda.is_available()
HEAD_DIM = 128
COLD_BYTES = 2**30 if GPU else 1
REPEATS = 32 if GPU else 1

Row = dict[str, str]


def noise(*shape: int) -> torch.Tensor:
    return torch.randn(shape, dtype=torch.bfloat16, device="cuda" if GPU else "cpu") * 0.02


def ring(*shape: int) -> list[torch.Tensor]:
    """So many tensors that none is still in L2 when its turn comes again."""
    first = noise(*shape)
    return [first] + [first.clone() for _ in range(min(COLD_BYTES // (2 * first.numel()), REPEATS - 1))]


def median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(6):
        start = time.perf_counter()
        work()
        if GPU:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def kernel_microseconds(kernel: Callable[[int], object]) -> float:
    """Replayed as a graph, so that Python's own time does not count against PyTorch."""

    def repeat() -> None:
        for i in range(REPEATS):
            kernel(i)

    median_seconds(repeat)
    if not GPU:
        return 1e6 * median_seconds(repeat)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        repeat()
    return 1e6 * median_seconds(graph.replay) / REPEATS


def attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    return functional.scaled_dot_product_attention(q, k, v, is_causal=q.shape[2] > 1, enable_gqa=True)


def gated(x: torch.Tensor) -> torch.Tensor:
    gate, up = x.chunk(2, -1)
    return functional.silu(gate) * up


def counterpart(row: Row) -> Callable[[int], object] | None:
    sequences, tokens = int(row["sequences"]), int(row["new_tokens"])
    inputs, outputs = int(row["input_width"]), int(row["output_width"])
    x = noise(sequences * tokens, inputs)
    other, gain = x.clone(), noise(inputs)
    if row["kernel"] == "matmul":
        weights = ring(outputs, inputs)
        return lambda i: functional.linear(x, weights[i % len(weights)])
    if row["kernel"] == "attention":
        q = noise(sequences, outputs // HEAD_DIM, tokens, HEAD_DIM)
        caches = ring(
            2, sequences, (inputs - outputs) // (2 * HEAD_DIM), int(row["context"]) + tokens, HEAD_DIM
        )
        return lambda i: attend(q, *caches[i % len(caches)])
    others: dict[str, Callable[[int], object]] = {
        "rms_norm": lambda _: functional.rms_norm(x, (inputs,), gain),
        "activation": lambda _: gated(x),
        "add": lambda _: x.add_(other),
    }
    return others.get(row["kernel"])


def prefill_milliseconds(rows: list[Row], layers: int, tokens: int) -> float:
    """The layers share one set of weights, which is still far larger than L2."""
    shapes = [(int(r["output_width"]), int(r["input_width"])) for r in rows if r["kernel"] == "matmul"]
    qkv, output, gate_up, down = (noise(*shape) for shape in shapes[0:12:3])
    head = noise(*shapes[-1])
    hidden = output.shape[0]
    kv_width = (qkv.shape[0] - hidden) // 2
    start, gain, cos, sin = (
        noise(tokens, hidden),
        noise(hidden),
        noise(tokens, HEAD_DIM),
        noise(tokens, HEAD_DIM),
    )

    def turn(x: torch.Tensor) -> torch.Tensor:
        first, second = x.chunk(2, -1)
        return x * cos + torch.cat((-second, first), -1) * sin

    def forward() -> object:
        x = start
        for _ in range(layers):
            mixed = functional.linear(functional.rms_norm(x, (hidden,), gain), qkv)
            parts = mixed.split([hidden, kv_width, kv_width], -1)
            q, k, v = (part.reshape(1, tokens, -1, HEAD_DIM).transpose(1, 2) for part in parts)
            x = x + functional.linear(
                attend(turn(q), turn(k), v).transpose(1, 2).reshape(tokens, hidden), output
            )
            x = x + functional.linear(
                gated(functional.linear(functional.rms_norm(x, (hidden,), gain), gate_up)), down
            )
        return functional.linear(functional.rms_norm(x[-1], (hidden,), gain), head).argmax()

    return 1e3 * median_seconds(forward)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", type=Path, help="the output of bench_gpu_kernels")
    parser.add_argument("--layers", type=int, default=32)
    parser.add_argument("--tokens", type=int, default=2048)
    arguments = parser.parse_args()
    rows = list(csv.DictReader(arguments.kernels.read_text().splitlines()))
    torch.set_grad_enabled(False)
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name() if GPU else 'the CPU'}")
    print("kernel,input_width,output_width,sequences,new_tokens,us,pytorch_us")
    for row in rows:
        if kernel := counterpart(row):
            print(*list(row.values())[:5], row["us"], f"{kernel_microseconds(kernel):.2f}", sep=",")
    print(f"eager_prefill_ms {prefill_milliseconds(rows, arguments.layers, arguments.tokens):.2f}")


if __name__ == "__main__":
    main()
