#!/usr/bin/env bash
# usage: run.sh FUZZER SECONDS [TARGET...]
# Fuzzes each target in turn. Its corpus, its log and what it finds stay in a folder beside the program.
set -euo pipefail
fuzzer=$(realpath "$1") seconds=$2
root=$(realpath "$(dirname "$0")/../..")
targets=("${@:3}")
((${#targets[@]})) || mapfile -t targets < <(env -u FUZZ_TARGET "$fuzzer")
cd "$(dirname "$fuzzer")"

# json-c is not instrumented, so libFuzzer cannot see which keys are looked for. The sources tell.
grep -rohE '"[a-z][a-z0-9_.-]{2,40}"' "$root"/{api,planner,traces} | sort -u |
    sed -E 'p; s/"(.*)"/"\\"\1\\": 1, "/' >words.dict

status=0
printf '%-14s%12s%8s\n' target executions edges
for target in "${targets[@]}"; do
    mkdir -p "runs/$target"
    log=runs/$target/log
    if (cd "runs/$target" && FUZZ_TARGET=$target "$fuzzer" corpus -dict=../../words.dict -max_len=8192 \
        -max_total_time="$seconds" -timeout=20 -malloc_limit_mb=256 -print_final_stats=1) 2>"$log"; then
        printf '%-14s%12s%8s\n' "$target" "$(sed -n 's/.*number_of_executed_units: *//p' "$log")" \
            "$(sed -n 's/.*DONE *cov: \([0-9]*\).*/\1/p' "$log")"
    else
        printf '%-14sfailed: see %s\n' "$target" "$PWD/$log"
        status=1
    fi
done
exit $status
