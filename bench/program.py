"""Running the program that the build made, for the scripts beside this file."""

import json
import resource
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "build" / "loadline"

Json = dict[str, Any]


def ask(*words: object, program: Path = PROGRAM) -> Json:
    """The JSON of a command. An answer of no is an answer, and any other failure ends the script."""
    command = [str(word) for word in (program, *words, "--json")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    answer: Json = json.loads(done.stdout)
    return answer


def children_cpu_s() -> float:
    """The CPU time of all the commands that have ended so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
