#!/usr/bin/env python3
"""Times `materialize` to int8 beside llama-quantize to Q8_0, on the same 2.3 GiB of bf16 weights.

Needs gguf, ml_dtypes and safetensors from PyPI, GNU time, and 7 GiB of disk. The vocabulary is small, since
only llama-quantize converts the embedding. Both sources are in the page cache. `materialize` waits until its
output is on the disk, so llama-quantize is timed both without that and with it.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import gguf
import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

from program import PROGRAM

LAYERS, HIDDEN, INNER, HEADS, VOCABULARY = 18, 2048, 8192, 16, 256


def write_sources(folder: Path) -> None:
    values = np.random.default_rng(0).standard_normal(HIDDEN * INNER, dtype=np.float32) / 50
    shapes = {f"self_attn.{part}_proj": (HIDDEN, HIDDEN) for part in "qkvo"}
    shapes |= {
        "mlp.gate_proj": (INNER, HIDDEN),
        "mlp.up_proj": (INNER, HIDDEN),
        "mlp.down_proj": (HIDDEN, INNER),
    }
    shapes |= {"input_layernorm": (1, HIDDEN), "post_attention_layernorm": (1, HIDDEN)}
    shapes = {f"layers.{layer}.{name}": shape for layer in range(LAYERS) for name, shape in shapes.items()}
    shapes |= {"embed_tokens": (VOCABULARY, HIDDEN), "norm": (1, HIDDEN)}
    narrow = values.astype(ml_dtypes.bfloat16)
    tensors = {
        f"model.{name}.weight": narrow[: n * k].reshape(n, k).squeeze() for name, (n, k) in shapes.items()
    }
    save_file(tensors, folder / "model.safetensors")
    sizes = {"num_hidden_layers": LAYERS, "hidden_size": HIDDEN, "intermediate_size": INNER}
    sizes |= {"num_attention_heads": HEADS, "vocab_size": VOCABULARY}
    (folder / "config.json").write_text(
        json.dumps({"model_type": "llama", "tie_word_embeddings": True, **sizes})
    )

    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    writer.add_context_length(2048)
    writer.add_block_count(LAYERS)
    writer.add_embedding_length(HIDDEN)
    writer.add_feed_forward_length(INNER)
    writer.add_head_count(HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, LAYERS)
    for name, tensor in tensors.items():
        own = str(names.get_name(name, try_suffixes=[".weight"]))
        if tensor.ndim == 1:
            writer.add_tensor(own, tensor.astype(np.float32))
        else:
            writer.add_tensor(own, tensor.view(np.uint8), raw_dtype=gguf.GGMLQuantizationType.BF16)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    os.sync()


def measure(output: Path, *command: object) -> list[float]:
    """Seconds until it exits and until its output is on the disk, its CPU seconds, and its peak in MiB."""
    start = time.monotonic()
    timed = ["time", "-f", "\\n%U %S %M", *map(str, command)]
    user, system, peak = map(
        float, subprocess.run(timed, capture_output=True, check=True).stderr.split()[-3:]
    )
    exited = time.monotonic() - start
    with output.open("rb") as file:
        os.fsync(file.fileno())
    durable = time.monotonic() - start
    output.unlink()
    return [exited, durable, user + system, peak / 1024]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", metavar="LLAMA_QUANTIZE")
    parser.add_argument("--weights", default="int8", help="our formats, with commas between them")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_sources(folder)
        theirs, ours = folder / "q8_0.gguf", folder / "out" / "model.safetensors"
        threads = len(os.sched_getaffinity(0))
        runs = {
            "llama-quantize, Q8_0": (
                theirs,
                [options.program, folder / "model.gguf", theirs, "Q8_0", threads],
            )
        }
        for name in options.weights.split(","):
            flags = ["--weights", name, "--working-set", "64MiB", "--out", ours.parent, "--overwrite"]
            runs[f"materialize, {name}"] = (ours, [PROGRAM, "materialize", folder, *flags])
        rounds = [
            [measure(output, *command) for output, command in runs.values()] for _ in range(options.rounds)
        ]
    print("| | exits after | on the disk after | CPU time | peak resident |\n|---|---|---|---|---|")
    for name, results in zip(runs, zip(*rounds, strict=True), strict=True):
        exited, durable, cpu, peak = map(statistics.median, zip(*results, strict=True))
        print(f"| {name} | {exited:.1f} s | {durable:.1f} s | {cpu:.1f} s | {peak:.0f} MiB |")


if __name__ == "__main__":
    main()
