#!/usr/bin/env bash
# python.sh LIBRARY C_EXAMPLE: the Python example prints what the C example prints, and passes errors on.
set -euo pipefail
LD_LIBRARY_PATH=$(dirname "$1")
export LD_LIBRARY_PATH
example=$(dirname "$0")/../../examples/capacity.py

from_c=$("$2" qwen3-8b l40s)
from_python=$(python3 "$example" qwen3-8b l40s)
diff <(echo "$from_c") <(echo "$from_python")

refusal=$(python3 "$example" qwen3-8b l41s 2>&1) && exit 1
diff <("$2" qwen3-8b l41s 2>&1) <(echo "$refusal")
