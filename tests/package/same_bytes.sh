#!/usr/bin/env bash
# same_bytes.sh PROGRAM PROGRAM: builds for two processors give the same answers and write the same files.
set -euo pipefail
programs=("$(realpath "$1")" "$(realpath "$2")")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
export XDG_CACHE_HOME=$PWD/cache HF_HUB_OFFLINE=1

answers() {
    local traffic=(--requests 400 --rate 9 --input-tokens 2k --output-tokens 200 --range-ratio 0.1) engine
    "$1" trace make "${traffic[@]}" --out trace.csv
    for engine in native vllm sglang trtllm; do
        "$1" plan qwen3-30b-a3b --device h100-sxm --tp 2 --engine $engine --json
        "$1" sim qwen3-30b-a3b --device h100-sxm --tp 2 --engine $engine --trace trace.csv --speedup 1.1 \
            --db :memory: --json
    done
    "$1" sim kronecker:12 --device l4 --policy all --db :memory: --json
    "$1" size llama-3.1-8b --device l40s,h100-sxm "${traffic[@]}" --ttft-ms 1000 --tpot-ms 30 --db :memory: --json
}

for side in 0 1; do
    mkdir $side
    (cd $side && answers "${programs[side]}" >printed.txt)
done
diff -r 0 1
echo "Both builds give the same $(cat 0/* | wc -c) bytes"
