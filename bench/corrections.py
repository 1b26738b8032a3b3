"""How well a correction that was fitted at one load holds at others.

usage: corrections.py LOADLINE SERVING_CSV MODELS_FOLDER
The table holds serving benchmarks. Rows that differ only in their concurrency are a series. The correction is
fitted to the middle row of each, and judged on the others.
"""

import csv
import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

Row = dict[str, str]
FLAGS = ("weights", "expert_weights", "kv_cache_dtype", "tp", "pp", "dp", "ep")
SERIES = (
    "model",
    "device",
    "engine",
    "engine_version",
    "input_tokens",
    "output_tokens",
    "range_ratio",
    *FLAGS,
)


def compare(row: Row, device: str, folder: Path, *more: str) -> tuple[float, float] | None:
    """The errors of TPOT and TTFT against the row, as a benchmark's result; None without an answer."""
    requests = 10 * int(row["concurrency"])
    ratio = float(row["range_ratio"])
    result = {
        "completed": requests,
        "max_concurrency": int(row["concurrency"]),
        "random_range_ratio": ratio,
        "total_input_tokens": round(requests * int(row["input_tokens"]) * (1 + ratio) / 2),
        "total_output_tokens": round(requests * int(row["output_tokens"]) * (1 + ratio) / 2),
        "mean_ttft_ms": float(row["ttft_ms"]),
        "mean_tpot_ms": float(row["tpot_ms"]),
    }
    (folder / "result.json").write_text(json.dumps(result))
    command = [sys.argv[1], "compare", str(folder / "result.json"), "--json", "--db", ":memory:", *more]
    command += [
        "--model",
        str(Path(sys.argv[3]) / row["model"]),
        "--device",
        device,
        "--no-enable-prefix-caching",
    ]
    command += ["--engine", "@".join(filter(None, [row["engine"], row["engine_version"]]))]
    command += ["--max-model-len", str(int(row["input_tokens"]) + int(row["output_tokens"]) + 256)]
    command += ["--max-num-seqs", row["concurrency"]]
    command += [word for flag in FLAGS if row[flag] for word in (f"--{flag}", row[flag])]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    if not output:
        return None
    figures = json.loads(output)["figures"]
    return abs(figures["tpot_ms_mean"]["relative_error"]), abs(figures["ttft_ms_mean"]["relative_error"])


def main() -> None:
    series: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    with Path(sys.argv[2]).open() as table:
        for row in csv.DictReader(table):
            if row["source"] == "inferencex":
                series[tuple(row[column] for column in SERIES)].append(row)
    errors: dict[str, list[tuple[float, float]]] = {"without": [], "with": []}
    fitted = refused = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        saved = str(folder / "corrected.json")
        for rows in (rows for rows in series.values() if len(rows) > 2):
            rows.sort(key=lambda row: int(row["concurrency"]))
            middle = rows.pop(len(rows) // 2)
            if compare(middle, middle["device"], folder, "--save-correction", saved) is None:
                refused += 1
                continue
            fitted += 1
            for row in rows:
                before, after = compare(row, row["device"], folder), compare(row, saved, folder)
                if before and after:
                    errors["without"].append(before)
                    errors["with"].append(after)
    print(f"{fitted} series fitted, {refused} refused; {len(errors['with'])} other rows")
    for label, pairs in errors.items():
        tpot, ttft = zip(*pairs, strict=True)
        print(
            f"{label:8} TPOT off by {statistics.mean(tpot):.1%} (median {statistics.median(tpot):.1%}), "
            f"TTFT by a median of {statistics.median(ttft):.1%}"
        )


if __name__ == "__main__":
    main()
