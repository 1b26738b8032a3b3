#!/usr/bin/env python3
"""Rewrites the built-in calibrations in sim/cost/fitted/ with the output of `loadline calibrate --from`.

bench/refit.py kernels TABLE...   each is named DEVICE.ENGINE.csv, perhaps compressed
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
FITTED = ROOT / "sim" / "cost" / "fitted"


def calibrate(table: Path, *flags: str) -> Any:
    command = [str(ROOT / "build" / "loadline"), "calibrate", "--from", str(table), "--json", *flags]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def write(name: str, what: str, lines: list[str]) -> None:
    heading = f"/* {what}, as `loadline calibrate --from` fits them. bench/refit.py writes this file. */"
    (FITTED / name).write_text("\n".join([heading, *lines]) + "\n")


def kernel_lines(device: Any) -> list[str]:
    identity = f'"{device["name"]}", LL_{device["engine"].upper()}, {{{device["sm"]}, {device["units"]}}}'
    classes = [
        f"    [LL_WORK_{kind.upper()}] = {{{', '.join(f'{value:.4g}' for value in constants.values())}}},"
        for kind, constants in device["efficiencies"].items()
    ]
    return [f"{{{identity}, {device['memory_bytes_per_s']:.6g}, {{", *classes, "}},"]


def refit_kernels(arguments: argparse.Namespace) -> None:
    devices = [calibrate(table) for table in sorted(arguments.tables)]
    write("kernels.inc", "Efficiencies", [line for device in devices for line in kernel_lines(device)])
    for device in devices:
        print(f"{device['name']} {device['engine']}: {device['fit_error']:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    kernels = commands.add_parser("kernels")
    kernels.add_argument("tables", type=Path, nargs="+")
    kernels.set_defaults(work=refit_kernels)
    arguments = parser.parse_args()
    arguments.work(arguments)


if __name__ == "__main__":
    main()
