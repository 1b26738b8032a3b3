#!/usr/bin/env python3
"""Checks what `materialize` writes against other people's code.

Each format's bytes are compared with what ml_dtypes and gguf make of the same weights, on edge values.
Then transformers loads the converted MODEL through compressed-tensors, and its logits are compared with ours.
Needs torch, transformers, compressed-tensors, ml_dtypes and gguf from PyPI.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any, TypeAlias

import gguf
import ml_dtypes
import numpy as np
import numpy.typing as npt
import torch
import transformers
from safetensors.torch import load_file

from program import PROGRAM

FORMATS = ("f16", "bf16", "fp8", "fp8-block", "int8", "int4", "nvfp4", "mxfp4")
E4M3, E2M1 = ml_dtypes.float8_e4m3fn, ml_dtypes.float4_e2m1fn
MODULE, SIDE = "model.layers.0.mlp.down_proj", 256
Array: TypeAlias = npt.NDArray[Any]


def loadline(*words: object) -> None:
    subprocess.run([PROGRAM, *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def edge_weights() -> Array:
    """Every value of each small format, each tie between two, and their neighbours, under many scales."""
    levels = [np.arange(127, dtype=np.uint8).view(E4M3), np.arange(8, dtype=np.uint8).view(E2M1)]
    levels += [
        np.arange(128),
        np.arange(9) / 2 + 3.5,
        np.arange(8),
        1 + np.arange(9) / 128,
        1 + np.arange(9) / 1024,
    ]
    random = np.random.default_rng(0)
    rows = np.zeros((SIDE, SIDE), np.float32)
    for index, row in enumerate(rows[1:]):
        values = levels[index % len(levels)].astype(np.float32)
        ties = (values[1:] + values[:-1]) / 2
        row[:] = random.choice(
            np.concatenate([values, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)]), SIDE
        )
        row[::16] = values[-1]
        row *= random.choice([-1, 1], SIDE) * np.float32(2.0 ** (6 - index // len(levels)))
    return rows


def nibbles(codes: Array) -> Array:
    codes = codes.reshape(-1, 2).view(np.uint8)
    return np.asarray(codes[:, 0] | codes[:, 1] << 4)


def expected(name: str, w: Array) -> tuple[Array, Array | None]:
    """The elements and the scales."""
    if name in ("f16", "bf16"):
        return w.astype(np.float16 if name == "f16" else ml_dtypes.bfloat16), None
    rows, columns = {"fp8-block": (128, 128), "int4": (1, 128), "nvfp4": (1, 16), "mxfp4": (1, 32)}.get(
        name, (1, SIDE)
    )
    groups = w.reshape(SIDE // rows, rows, SIDE // columns, columns)
    peaks = np.abs(groups).max(axis=(1, 3), keepdims=True)

    def over(steps: Array) -> Array:
        return np.asarray(groups / np.where(steps > 0, steps, np.inf).astype(np.float32))

    if name == "int4":
        scales = (peaks / 7.5).astype(np.float16)
        return nibbles(
            (np.clip(np.rint(over(scales.astype(np.float32))), -8, 7) + 8).astype(np.uint8)
        ), scales
    if name == "nvfp4":
        divisor = 448 * 6 / peaks.max()
        scales = (peaks / 6 * divisor).astype(E4M3)
        return nibbles(over(scales.astype(np.float32) * (1 / divisor)).astype(E2M1)), scales
    if name == "mxfp4":
        scales = gguf.quantize(w, gguf.GGMLQuantizationType.MXFP4).reshape(-1, 17)[:, 0].reshape(peaks.shape)
        return nibbles(over(scales.view(ml_dtypes.float8_e8m0fnu).astype(np.float32)).astype(E2M1)), scales
    scales = np.maximum(peaks / (127 if name == "int8" else 448), np.finfo(np.float32).tiny)
    return np.rint(over(scales)).astype(np.int8) if name == "int8" else over(scales).astype(E4M3), scales


def differing_bytes(name: str, folder: Path) -> int:
    loadline(
        "materialize", folder / "edges", "--weights", name, "--out", folder / name, "--working-set", "16KiB"
    )
    ours = load_file(folder / name / "model.safetensors")
    elements = ours.get(f"{MODULE}.weight", ours.get(f"{MODULE}.weight_packed"))
    pairs = zip((elements, ours.get(f"{MODULE}.weight_scale")), expected(name, edge_weights()), strict=True)
    return sum(
        int((got.view(torch.uint8).numpy().ravel() != np.frombuffer(want.tobytes(), np.uint8)).sum())
        for got, want in pairs
        if got is not None and want is not None
    )


def save_edges(folder: Path) -> None:
    sizes = {"hidden_size": SIDE, "intermediate_size": SIDE, "num_hidden_layers": 1, "vocab_size": 8}
    model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model("llama", **sizes))
    model.get_parameter(f"{MODULE}.weight").data = torch.from_numpy(edge_weights())
    model.save_pretrained(folder / "edges")


def logits_difference(source: str, name: str, folder: Path) -> float:
    """Over the largest logit. Our executor keeps the inputs wide, so transformers is told to as well."""
    loadline("materialize", source, "--weights", name, "--out", folder / "model", "--overwrite")
    tokens = list(range(3, 43))
    flags = ["--tokens", ",".join(map(str, tokens)), "--prefill", 20, "--db", ":memory:"]
    loadline("run", folder / "model", *flags, "--device", "host", "--logits", folder / "logits")
    model = transformers.AutoModelForCausalLM.from_pretrained(folder / "model", dtype=torch.float32)
    with torch.no_grad():
        compressor = model.hf_quantizer.compressor if hasattr(model, "hf_quantizer") else None
        if compressor:
            compressor.decompress_model(model)
        for module in model.modules():
            module.quantization_enabled = False
        theirs = torch.nn.Module.float(model)(torch.tensor([tokens])).logits[0, 19:].numpy()
    ours = np.fromfile(folder / "logits", np.float32).reshape(theirs.shape)
    return float(np.abs(ours - theirs).max() / np.abs(theirs).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", metavar="MODEL", help="a checkpoint's folder")
    source = parser.parse_args().model
    print("| format | bytes that differ | logits differ by |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        save_edges(folder)
        for name in FORMATS:
            differing, difference = differing_bytes(name, folder), logits_difference(source, name, folder)
            print(f"| {name} | {differing} | {difference:.1e} |", flush=True)


if __name__ == "__main__":
    main()
