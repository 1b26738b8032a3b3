#!/usr/bin/env python3
"""Times the replay of a generated trace of hints, in each format, by the CPU time of the whole command."""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from program import PROGRAM, ask, children_cpu_s

NODES = 1_000_000
ROUNDS = 5


def wandering_hints(count: int) -> Iterator[dict[str, float]]:
    """The density takes a random walk, and every column is filled."""
    draw = random.Random(1)
    density = 300
    for seq in range(count):
        density = min(max(round(density * draw.lognormvariate(0, 0.3)) + draw.randint(0, 1), 1), 9000)
        yield {
            "queue_len": NODES * density // 10000,
            "hot_opcode_count": draw.randint(0, 12),
            "hot_window_count": draw.randint(0, 6),
            "graph_node_count": NODES,
            "graph_edge_count": 16 * NODES,
            "frontier_density_bps": density,
            "memory_pressure_bps": 0,
            "resident_device_bytes": draw.randint(1, 70) << 30,
            "device_memory_budget_bytes": 80 << 30,
            "time_ms": seq / 20,
        }


def write_traces(folder: Path, count: int) -> list[Path]:
    paths = [folder / "hints.csv", folder / "hints.jsonl"]
    with paths[0].open("w") as table, paths[1].open("w") as lines:
        for seq, hints in enumerate(wandering_hints(count)):
            if seq == 0:
                print(*hints, sep=",", file=table)
            print(*hints.values(), sep=",", file=table)
            print(json.dumps(hints), file=lines)
    return paths


def cpu_seconds(program: Path, words: list[object]) -> float:
    start_s = children_cpu_s()
    ask(*words, program=program)
    return children_cpu_s() - start_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--dispatches", type=int, default=1_000_000)
    options = parser.parse_args()
    flags = ["--device", "h100-sxm", "--record", "summary", "--db", ":memory:"]
    with tempfile.TemporaryDirectory() as folder:
        for trace in write_traces(Path(folder), options.dispatches):
            for policy in ("hints", "all"):
                words: list[object] = ["sim", "--trace", trace, "--policy", policy, *flags]
                seconds = min(cpu_seconds(options.program, words) for _ in range(ROUNDS))
                millions = options.dispatches / seconds / 1e6
                print(f"{trace.name}, --policy {policy}: {millions:.1f} million a second")


if __name__ == "__main__":
    main()
