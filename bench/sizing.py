#!/usr/bin/env python3
"""Times `size` beside AIConfigurator, holds it against exhaustive replays, and times `sweep`."""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from program import PROGRAM, children_cpu_s

ROUNDS = 3
TRAFFIC = "--rate 20 --input-tokens 4000 --output-tokens 500 --ttft-ms 1000 --tpot-ms 30"
SPACES = {
    "the peer's question": "--device h200-sxm --weights bf16",
    "with formats": "--device h200-sxm --kv-cache-dtype auto,fp8",
    "every GPU": "",
}
PEER = (
    "cli default --model-path Qwen/Qwen3-32B --system h200_sxm --backend trtllm --target-request-rate 20 "
    "--isl 4000 --osl 500 --ttft 1000 --tpot 30 --no-color"
)
SWEEP = (
    "sweep qwen3-32b --engine vllm --device h100-sxm,h200-sxm --tp 2,4 --rate 1..25 --requests 5000 "
    "--input-tokens 2k --output-tokens 200 --range-ratio 0.2"
)


class Timed(NamedTuple):
    wall_s: float
    cpu_s: float
    output: str


def timed(program: Path, words: str) -> Timed:
    """The whole command, in an empty folder. Status 1 is an answer."""
    with tempfile.TemporaryDirectory() as folder:
        wall_s, cpu_s = time.perf_counter(), children_cpu_s()
        done = subprocess.run(
            [program.absolute(), *words.split()],
            cwd=folder,
            capture_output=True,
            text=True,
            env={**os.environ, "HF_HUB_OFFLINE": "1"},
        )
        result = Timed(time.perf_counter() - wall_s, children_cpu_s() - cpu_s, done.stdout)
    if done.returncode > 1 or not done.stdout:
        raise SystemExit(f"{program} {words} failed:\n{done.stderr}")
    return result


def fastest(program: Path, words: str) -> Timed:
    return min(timed(program, words) for _ in range(ROUNDS))


def time_size(program: Path, peer: Path | None) -> None:
    ours = {}
    for name, flags in SPACES.items():
        run = ours[name] = fastest(program, f"size qwen3-32b --engine trtllm {TRAFFIC} {flags} --json")
        answer = json.loads(run.output)
        print(
            f"{name}: {answer['candidates']} candidates, {answer['replays']} replays, "
            f"{run.wall_s:.2f} s, {run.cpu_s:.2f} s of CPU"
        )
    if peer:
        theirs, same = timed(peer, PEER), ours["the peer's question"]
        print(
            f"AIConfigurator: {theirs.wall_s:.1f} s, {theirs.cpu_s:.1f} s of CPU; "
            f"{theirs.wall_s / same.wall_s:.0f} and {theirs.cpu_s / same.cpu_s:.0f} times as long"
        )


def draw_question(draw: random.Random) -> str:
    choices: dict[str, list[Any]] = {
        "model": ["llama-3.1-8b", "qwen3-32b", "qwen3-30b-a3b", "gpt-oss-20b", "qwen3.5-35b-a3b"],
        "device": ["h100-sxm,l40s", "h200-sxm,a100-80gb", "b200-sxm,h100-pcie"],
        "engine": ["native", "vllm", "sglang", "trtllm"],
        "rate": [5, 10, 20, 40],
        "input-tokens": [300, 1000, 4000],
        "output-tokens": [30, 100, 300],
        "range-ratio": [0.1, 0.5, 1],
        "ttft-ms": [300, 1000, 3000],
        "tpot-ms": [15, 30, 60],
        "seed": list(range(100)),
    }
    drawn = " ".join(f"--{name} {draw.choice(values)}" for name, values in choices.items())
    return f"size {drawn} --tp 1,2,4 --prefill-tp 1,2 --max-num-seqs 32,256 --requests 1000 --max-gpus 16"


def check_optimum(program: Path, questions: int, seed: int) -> None:
    draw = random.Random(seed)
    met = same = 0
    for _ in range(questions):
        question = f"{draw_question(draw)} --top 1 --db :memory: --json"
        answers = [json.loads(timed(program, question + flag).output) for flag in ("", " --exhaustive")]
        costs = [a["results"][0]["usd_per_hour"] if a["verdict"] == "meets" else None for a in answers]
        met += costs[1] is not None
        same += costs[0] == costs[1]
        if costs[0] != costs[1]:
            print(f"{costs[0]} against {costs[1]}: {question}")
    print(f"the same cost as exhaustive replays in {same} of {questions} questions; {met} have an answer")


def time_sweep(program: Path) -> None:
    one, two = (fastest(program, f"{SWEEP} --jobs {jobs}") for jobs in (1, 2))
    print(
        f"sweep: {one.wall_s:.2f} s on one core and {two.wall_s:.2f} s on two, "
        f"{one.wall_s / two.wall_s:.2f} times as fast; {one.cpu_s:.2f} and {two.cpu_s:.2f} s of CPU"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--peer", type=Path, help="the aiconfigurator program, from PyPI")
    parser.add_argument("--questions", type=int, default=40)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--only", choices=["size", "optimum", "sweep"])
    options = parser.parse_args()
    if options.only in (None, "size"):
        time_size(options.program, options.peer)
    if options.only in (None, "optimum"):
        check_optimum(options.program, options.questions, options.seed)
    if options.only in (None, "sweep"):
        time_sweep(options.program)


if __name__ == "__main__":
    main()
