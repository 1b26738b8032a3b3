#!/usr/bin/env python3
"""Runs each command on a generated input of a usual size, and on one of ten times that size.

Prints a Markdown table of the whole command's CPU time and peak resident set, which needs GNU time.
It fails if either grows more than 30 times. Outgrowing a cache can double the ten, and a square makes 100.
"""

import argparse
import json
import os
import random
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from program import PROGRAM

MOST_GROWTH = 30
SERVED = "llama-3.1-8b --device h100-sxm --engine vllm"
EXPERTS = 384


def write(name: str, lines: Iterable[str]) -> None:
    with open(name, "w") as file:
        file.writelines(f"{line}\n" for line in lines)


def csv_trace(count: int, draw: random.Random) -> None:
    rows = (f"{i / 10},{draw.randint(1, 2000)},{draw.randint(1, 200)}" for i in range(count))
    write("trace.csv", ["arrival_s,input_tokens,output_tokens", *rows])


def json_trace(count: int, draw: random.Random) -> None:
    """Conversations share their first blocks, and arrive out of order."""
    requests = (
        {
            "timestamp": 200 * i + draw.randrange(1000),
            "input_length": 2000,
            "output_length": 50,
            "hash_ids": [0, i // 8, i // 2, i],
        }
        for i in range(count)
    )
    write("trace.jsonl", map(json.dumps, requests))


def hints(count: int, draw: random.Random) -> None:
    rows = (f"{draw.randrange(10**6)},1000000,16000000" for _ in range(count))
    write("hints.csv", ["queue_len,graph_node_count,graph_edge_count", *rows])


def edge_list(count: int, draw: random.Random) -> None:
    write("graph.el", (f"{i // 10} {draw.randrange(count // 10)}" for i in range(count)))


def graphml(count: int, draw: random.Random) -> None:
    nodes = (f'<node id="n{i}"/>' for i in range(count // 10))
    edges = (f'<edge source="n{i // 10}" target="n{draw.randrange(count // 10)}"/>' for i in range(count))
    write("graph.graphml", ['<graphml><graph edgedefault="directed">', *nodes, *edges, "</graph></graphml>"])


def buffers(count: int, draw: random.Random) -> None:
    rows = (f"{i},{i},{i + draw.randint(1, 100)},{draw.randint(1, 2**20)}" for i in range(count))
    write("buffers.csv", ["id,lower,upper,size", *rows])


def operators(count: int, draw: random.Random) -> None:
    nodes = [
        {
            "name": f"n{i}",
            "bytes": 1024 * draw.randint(1, 64),
            "inputs": [f"n{j}" for j in (i - draw.randint(1, 3), i - draw.randint(4, 12)) if j >= 0],
        }
        for i in range(count)
    ]
    write("operators.json", [json.dumps({"nodes": nodes})])


def checkpoint(count: int, _: random.Random) -> None:
    """A Mixtral with as many layers as it takes, whose weights are a hole in the file."""
    layers = count // (3 * EXPERTS)
    shapes = {"model.embed_tokens": [32, 32], "model.norm": [32], "lm_head": [32, 32]}
    for layer in (f"model.layers.{i}" for i in range(layers)):
        shapes |= {f"{layer}.{name}_layernorm": [32] for name in ("input", "post_attention")}
        shapes |= {f"{layer}.self_attn.{name}_proj": [32, 32] for name in "qkvo"}
        shapes[f"{layer}.block_sparse_moe.gate"] = [EXPERTS, 32]
        for expert in range(EXPERTS):
            shapes |= {f"{layer}.block_sparse_moe.experts.{expert}.w{i}": [32, 32] for i in (1, 2, 3)}
    header, end = {}, 0
    for name, shape in sorted(shapes.items()):
        start, end = end, end + 2 * 32 * (shape[0] if len(shape) == 2 else 1)
        header[f"{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": [start, end]}
    os.mkdir("model")
    with open("model/model.safetensors", "wb") as file:
        text = json.dumps(header, separators=(",", ":")).encode()
        file.truncate(file.write(struct.pack("<Q", len(text)) + text) + end)
    config = dict.fromkeys(("vocab_size", "hidden_size", "intermediate_size", "max_position_embeddings"), 32)
    config |= {"num_hidden_layers": layers, "num_local_experts": EXPERTS, "num_experts_per_tok": 8}
    config |= {"num_attention_heads": 2, "num_key_value_heads": 2}
    write("model/config.json", [json.dumps({"model_type": "mixtral", **config})])


def log(count: int, draw: random.Random) -> None:
    start = ["INFO non-default args: {'model': 'llama-3.1-8b'}", "INFO Model loading took 14.99 GiB memory"]
    line = (
        "INFO Engine 000: Avg generation throughput: {:.1f} tokens/s, Running: 8 reqs, GPU KV cache usage: 4%"
    )
    write("vllm.log", [*start, *(line.format(2000 * draw.random()) for _ in range(count))])


def nothing(_count: int, _draw: random.Random) -> None:
    pass


# What is counted, its usual number, what writes the input, and commands, where {} is that number.
Case = tuple[str, int, Callable[[int, random.Random], None], list[str]]
CASES: list[Case] = [
    (
        "requests in CSV",
        50_000,
        csv_trace,
        [f"sim {SERVED} --trace trace.csv", "report", "export --view requests"],
    ),
    ("requests in JSON Lines", 10_000, json_trace, [f"sim {SERVED} --trace trace.jsonl"]),
    ("hints", 200_000, hints, ["sim --trace hints.csv --device h100-sxm --policy all"]),
    ("edges in a list", 300_000, edge_list, ["sim graph.el --device h100-sxm"]),
    ("edges in GraphML", 100_000, graphml, ["sim graph.graphml --device h100-sxm"]),
    ("buffers", 30_000, buffers, ["pack buffers.csv --timeout 0 --out packed.csv"]),
    ("operators", 10_000, operators, ["plan operators.json --device h100-sxm"]),
    (
        "tensors",
        14_000,
        checkpoint,
        ["plan model --device h100-sxm", "materialize model --weights int8 --working-set 1MiB --out int8"],
    ),
    ("lines of a log", 50_000, log, ["compare vllm.log --device h100-sxm"]),
    (
        "points, and so runs",
        100,
        nothing,
        [
            f"sweep {SERVED} --requests 20 --rate 5 --input-tokens 100 --output-tokens 10 --seed 1..{{}}",
            "runs",
            "report",
            "export",
            "merge loadline.db --db merged.db",
        ],
    ),
]


def measure(program: Path, command: str) -> tuple[float, float]:
    """CPU seconds and MiB. A child of this process would start with Python's resident set."""
    arguments = ["time", "--quiet", "--format=%M", "--output=peak", str(program), *command.split()]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"loadline {command} failed")
    return usage.ru_utime + usage.ru_stime, int(Path("peak").read_text()) / 1024


def run_case(program: Path, case: Case, factor: int) -> list[tuple[float, float]]:
    _, usual, make, commands = case
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make(usual * factor, random.Random(1))
        return [measure(program, command.format(usual * factor)) for command in commands]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="words of the inputs to keep, such as tensors")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    options = parser.parse_args()
    program = options.program.resolve()
    print("| input | usual | command | CPU ms | at 10 times | ratio | MiB | at 10 times | ratio |")
    print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
    worst = 0.0
    for case in CASES:
        name, usual, _, commands = case
        if options.only and not any(word in name for word in options.only):
            continue
        small, large = (run_case(program, case, factor) for factor in (1, 10))
        for command, (seconds, mib), (more_seconds, more_mib) in zip(commands, small, large, strict=True):
            worst = max(worst, more_seconds / seconds, more_mib / mib)
            time = f"{1000 * seconds:,.0f} | {1000 * more_seconds:,.0f} | {more_seconds / seconds:.1f}"
            memory = f"{mib:.0f} | {more_mib:.0f} | {more_mib / mib:.1f}"
            print(f"| {name} | {usual:,} | `{command.split()[0]}` | {time} | {memory} |", flush=True)
    return worst > MOST_GROWTH


if __name__ == "__main__":
    sys.exit(main())
