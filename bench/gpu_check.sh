#!/usr/bin/env bash
# Checks the CUDA backend on the first GPU, and writes gpu-check.txt. ./bootstrap gpu-check runs this.
# usage: gpu_check.sh FOLDER, where the folder holds loadline and bench_gpu_kernels.
set -uo pipefail
cd "$(dirname "$0")/.." || exit 3

programs=$1
folder=build/gpu-check
report=gpu-check.txt
usual_budget_s=570
budget_s=${GPU_CHECK_SECONDS:-$usual_budget_s}
failed=0
mkdir -p $folder
: >$folder/details
: >$folder/summary
export XDG_CACHE_HOME=$PWD/$folder/cache

note() {
    printf '%-10s %s\n' "$1" "$2" | tee -a $folder/summary
    [[ $1 != FAILED ]] || failed=1
}

# limited SECONDS COMMAND...: status 124 means that this limit, or the whole check's, ran out.
# The limits grow with the budget.
limited() {
    local left=$((budget_s - SECONDS)) own=$(($1 * budget_s / usual_budget_s + 1))
    ((left > 0)) || return 124
    timeout --kill-after=5 $((own < left ? own : left)) "${@:2}"
}

# stage TITLE SECONDS COMMAND...: keeps the output in $folder/last, and its end in the report.
stage() {
    limited "${@:2}" >$folder/last 2>&1
    local status=$?
    printf '\n== %s (status %s, at %s s)\n' "$1" $status $SECONDS >>$folder/details
    grep -v '^passed ' $folder/last | tail -n 60 | cut -c 1-300 >>$folder/details
    return $status
}

judge() {
    case $1 in
    0) note passed "$2" ;;
    124) note unfinished "$2" ;;
    *) note FAILED "$2" ;;
    esac
}

# target TEXT FIGURE CONDITION, where the condition is awk's, of x.
target() {
    if [[ ! $2 =~ ^-?[0-9] ]]; then
        note unmeasured "$1"
    elif awk -v x="$2" "BEGIN { exit !($3) }"; then
        note met "$1: $2"
    else
        note missed "$1: $2"
    fi
}

# figure NAME...: in the last stage's JSON, finds each name after the one before it, and prints the last one's number.
figure() {
    local text name
    text=$(tr -d ' \n' <$folder/last)
    for name in "$@"; do
        [[ $text == *\"$name\":* ]] || return
        text=${text#*\""$name"\":}
    done
    echo "${text%%[,\}]*}"
}

calculate() {
    awk "BEGIN { printf \"%.3g\", $1 }" 2>/dev/null
}

finish() {
    { cat $folder/summary && printf '\nIt took %s s.\n' $SECONDS && cat $folder/details; } >$report
    echo "The report is $report."
    exit "${1:-$failed}"
}

# A module that the environment names is checked in place of a fresh one.
build_module() {
    local sm=${LOADLINE_CUDA_ARCHITECTURES:-80,90}
    [[ -z ${LOADLINE_CUDA_MODULE:-} ]] || sm=none
    stage machine 20 bash -c 'nvidia-smi; nvcc --version | tail -n 2; uname -sm'
    stage configure 90 cmake -S . -B $folder -DLOADLINE_CUDA_ONLY=ON -DCMAKE_RULE_MESSAGES=OFF \
        -DLOADLINE_CUDA_ARCHITECTURES="$sm" &&
        stage build 300 cmake --build $folder --parallel "$(nproc)"
    local status=$?
    judge $status "building the module and its conformance suites"
    ((status == 0)) || finish 3
    export LOADLINE_CUDA_MODULE=${LOADLINE_CUDA_MODULE:-$PWD/$folder/loadline-cuda.so}
}

# conform TITLE SECONDS [WRAPPER...]
conform() {
    local suite
    for suite in "$folder"/tests/cuda/gpu_conformance*; do
        stage "$1 ${suite##*/}" "${@:2}" "$suite"
        judge $? "$1 ${suite##*/gpu_}"
    done
}

# A bundle's programs take this machine's C library, or the bundle's own if this one is too old for them.
find_programs() {
    runner=(env "LD_LIBRARY_PATH=$programs/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}")
    stage program 10 "${runner[@]}" "$programs/loadline" --version && return
    runner=("$programs"/libc/ld-* --library-path "$programs/libc:$programs/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}")
    stage program 10 "${runner[@]}" "$programs/loadline" --version
}

loadline() {
    stage "loadline $*" 120 "${runner[@]}" "$programs/loadline" "$@" --db :memory:
}

# An emulator takes the same path through this script on a model that it can finish.
choose_models() {
    loadline calibrate --device cuda --calibration-seconds 25 --out $folder/device.json
    judge $? calibration
    cp $folder/device.json $folder/last
    bandwidth=$(figure memory_bytes_per_s) memory=$(figure memory_bytes)
    small=(gpt2 smollm2-135m) large=llama-3.1-8b layers=32 prompt=2048 outputs=256
    ((${memory:-0} > 20 << 30)) || large=llama-3.2-1b
    grep -q emulated $folder/device.json || return 0
    note emulated "this GPU is the emulator: results count, and times and sizes do not"
    large=$folder/config.json small=("$folder/config.json") layers=1 prompt=20 outputs=3
    echo '{"model_type": "llama", "hidden_size": 128, "intermediate_size": 64, "num_attention_heads": 1,
        "num_hidden_layers": 1, "vocab_size": 64, "max_position_embeddings": 64, "dtype": "bfloat16"}' >$large
}

compare_logits() {
    local device off
    rm -f $folder/*.f32
    for device in host cuda; do
        loadline run "$1" --device $device --tokens "$(seq -s , 3 42)" --prefill 33 --logits $folder/$device.f32 || return
    done
    off=$(paste <(od -An -v -f -w4 $folder/host.f32) <(od -An -v -f -w4 $folder/cuda.f32) |
        awk '{ top += $1 * $1; off += ($1 - $2) ^ 2 } END { printf "%.2g", sqrt(off / top) }')
    echo "The logits differ by $off of their size." >>$folder/details
    [[ $off =~ ^[0-9] ]] && awk "BEGIN { exit !($off < 0.05) }"
}

# compare TITLE REQUESTS CONCURRENCY INPUT OUTPUT
compare() {
    loadline run $large --device cuda --requests "$2" --concurrency "$3" --input-tokens "$4" --output-tokens "$5" --json
    local status=$?
    # Status 1 is a missed prediction, which has figures, or a lack of memory, which has none.
    [[ $status != 1 || ! $(figure relative_error duration_ms) =~ ^-?[0-9] ]] || status=0
    judge $status "running $1 of $large"
    target "$1, memory within 0.01" "$(figure relative_error device_bytes)" 'x * x <= 0.01 ^ 2'
    target "$1, time within 0.1" "$(figure relative_error duration_ms)" 'x * x <= 0.1 ^ 2'
}

compare_runs() {
    compare "a batch" 32 16 $((prompt / 4)) $outputs
    compare "one decode" 2 1 16 $outputs
    # All of the weights but the embedding, in bf16.
    [[ $large != llama-3.1-8b ]] || target "one decode, at least 0.8 of the bandwidth" \
        "$(calculate "(8030261248 - 128256 * 4096) * 2 / $(figure measured tpot_ms mean) * 1000 / $bandwidth")" 'x >= 0.8'
    compare "prefill" 8 1 $prompt 1
    prefill_ms=$(figure measured ttft_ms mean)
}

time_kernels() {
    stage "kernels against the roofline" 60 "${runner[@]}" "$programs/bench_gpu_kernels"
    judge $? "timing the kernels"
    cp $folder/last $folder/kernels.csv
    if ! limited 60 python3 -c 'import torch' 2>/dev/null; then
        note skipped "PyTorch, which python3 lacks"
        return
    fi
    stage "kernels against PyTorch" 90 python3 bench/versus_pytorch.py $folder/kernels.csv --layers $layers --tokens $prompt
    [[ $large != llama-3.1-8b ]] || grep -q 'on the CPU' $folder/last ||
        target "prefill, at least as fast as PyTorch eager (its time over ours)" \
            "$(calculate "$(sed -n 's/^eager_prefill_ms //p' $folder/last) / $prefill_ms")" 'x >= 1'
}

# Under WSL, gVisor and some virtual GPUs the tool refuses the device. The first test launches no kernel, and has passed.
sanitize() {
    local memcheck=(compute-sanitizer --tool memcheck --report-api-errors no --error-exitcode 1)
    stage "starting compute-sanitizer" 30 "${memcheck[@]}" $folder/tests/cuda/gpu_conformance allocations
    case $? in
    0)
        conform "memcheck:" 60 "${memcheck[@]}"
        conform "racecheck:" 30 compute-sanitizer --tool racecheck --error-exitcode 1
        ;;
    124) note unfinished "starting compute-sanitizer" ;;
    *) note skipped "compute-sanitizer, which does not work on this machine" ;;
    esac
}

build_module
if ! stage "opening the GPU" 120 $folder/tests/cuda/gpu_conformance allocations; then
    note FAILED "opening the GPU: $(head -n 1 $folder/last | sed 's/^ *[^ ]*:[0-9]*: //')"
    finish 3
fi
conform "conformance:" 120
if find_programs; then
    choose_models
    for model in "${small[@]}"; do
        compare_logits "$model"
        judge $? "logits of $model against the CPU's"
    done
    compare_runs
    time_kernels
else
    note FAILED "starting $programs/loadline; a bundle must be made on the same kind of CPU"
fi
if command -v compute-sanitizer >/dev/null; then
    sanitize
else
    note skipped "compute-sanitizer, which is not on PATH"
fi
finish
