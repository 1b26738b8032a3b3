#!/usr/bin/env python3
"""Compares greedy tokens and logits with those of transformers, in f32, on published checkpoints.

Needs torch and transformers. Exits 1 if a token differs.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers

from program import ask

GENERATED = 64
PROMPTS = (
    "The load line of a ship marks",
    "def fibonacci(n):\n",
    " ".join(f"Crate {i} weighs {i * 37 % 101} kilograms." for i in range(80)) + " The heaviest",
)


def compare(name: str, logits_file: Path) -> bool:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    model.generation_config.eos_token_id = None
    all_equal = True
    for prompt in PROMPTS:
        ids = tokenizer(prompt, return_tensors="pt")
        theirs = model.generate(
            **ids, max_new_tokens=GENERATED, do_sample=False, output_logits=True, return_dict_in_generate=True
        )
        given = ids["input_ids"][0].tolist()
        flags = ["--tokens", ",".join(map(str, given)), "--output-tokens", str(GENERATED)]
        flags += ["--logits", str(logits_file), "--db", ":memory:"]
        answer = ask("run", name, *flags)
        equal = answer["results"][0]["generated_tokens"] == theirs.sequences[0, len(given) :].tolist()
        want = torch.cat(theirs.logits).numpy()
        off = np.abs(np.fromfile(logits_file, "<f4").reshape(want.shape) - want).max() / np.abs(want).max()
        print(f"{name}, {len(given)} given: tokens {'equal' if equal else 'DIFFER'}, logits within {off:.1e}")
        all_equal &= equal
    return all_equal


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="hub ids or folders")
    with tempfile.TemporaryDirectory() as folder:
        verdicts = [compare(name, Path(folder) / "logits.f32") for name in parser.parse_args().models]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
