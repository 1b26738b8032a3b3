#!/usr/bin/env bash
# Sweeps as a script sees them: in parallel, killed, sharded, from a batch script, and merged.
set -euo pipefail
loadline=$(realpath "$1")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

expect() {
    [[ $2 == "$3" ]] || { printf '%s:\n%s\nis not\n%s\n' "$1" "$2" "$3" >&2 && exit 1; }
}

# All that a store holds of its points, but for the numbers and the times of its runs.
contents() {
    sqlite3 "$1" "
        SELECT point, status, reason, options, duration_ms, ttft_ms_p99 FROM points ORDER BY point;
        SELECT point, count(*), sum(ttft_ms) FROM points JOIN requests USING (run_id) GROUP BY point;
        SELECT point, sum(stored) FROM points JOIN node_memory USING (run_id) GROUP BY point;
        SELECT count(*) FROM runs; SELECT count(*) FROM timeline"
}

# shellcheck disable=SC2016 # the name must stay text
trace='a $(touch pwned) '\''b".csv'
"$loadline" trace make --requests 30 --input-tokens 200 --output-tokens 9 --range-ratio 0.2 --out "$trace" >/dev/null
grid=(gpt2 --device 'l4,t4' --tp '1,5' --rate 10..40:10 --trace "$trace")

"$loadline" sweep "${grid[@]}" --jobs 1 --db one.db >/dev/null
whole=$(contents one.db)
expect "points" "$(sqlite3 one.db 'SELECT count(*), count(run_id), max(reason) FROM points')" \
    "16|8|--tp 5 does not divide the 12 attention heads"
"$loadline" sim gpt2 --device t4 --tp 1 --rate 30 --trace "$trace" --db sim.db >/dev/null
expect "a point against sim" "$(sqlite3 sim.db 'SELECT options, ttft_ms_p99 FROM runs')" \
    "$(sqlite3 one.db "SELECT options, ttft_ms_p99 FROM runs WHERE device = 't4' AND options ->> 'rate' = '30'")"

"$loadline" sweep "${grid[@]}" --jobs 3 --db both.db >/dev/null &
"$loadline" sweep "${grid[@]}" --jobs 2 --db both.db >/dev/null
wait $!
expect "two sweeps into one store" "$(contents both.db)" "$whole"

"$loadline" sweep "${grid[@]}" --jobs 2 --db killed.db >/dev/null &
until [[ -s killed.db-wal ]] || ! kill -0 $! 2>/dev/null; do sleep 0.002; done
kill -KILL $! 2>/dev/null || true
wait $! 2>/dev/null || true
"$loadline" sweep "${grid[@]}" --db killed.db >/dev/null
expect "a sweep that was killed" "$(contents killed.db)" "$whole"

skipped() {
    "$loadline" sweep "$@" --db killed.db --json | grep -o '"skipped_points": [0-9]*'
}
expect "a wider sweep" "$(skipped "${grid[@]}" --rate 10..50:10)" '"skipped_points": 16'

"$loadline" sweep "${grid[@]}" --slurm job.sh --tasks 3 --db "it's.db" >/dev/null
# In a cross build the program names its own file, which only the emulator's script can start.
[[ $loadline != */emulated/* ]] || sed -i "s|^exec .* sweep |exec '$loadline' sweep |" job.sh
for task in 1 2 3; do (cd / && SLURM_ARRAY_TASK_ID=$task sh "$OLDPWD/job.sh" >/dev/null); done
[[ ! -e pwned ]]
"$loadline" merge "it's.shard-2.db" --db merged.db >/dev/null
expect "merging" "$("$loadline" merge ./*.shard-*.db one.db merged.db --db merged.db)" \
    "Added 6 runs and 5 infeasible points to merged.db, which had 10 already."
expect "shards" "$(contents merged.db)" "$whole"
expect "other runs" "$("$loadline" merge sim.db sim.db --db merged.db)" "Added 1 run to merged.db, which had 1 already."

sed -i '$d' "$trace"
expect "a trace that changed" "$(skipped "${grid[@]}")" '"skipped_points": 0'
rm "$trace"
"$loadline" sim --repeat 9 --db merged.db >/dev/null
expect "a merged run repeats" "$(sqlite3 merged.db 'SELECT count(DISTINCT ttft_ms_p99), count(*) FROM runs WHERE run_id > 8')" "1|2"

status=0
"$loadline" sweep gpt2 --device l4,l5 --requests 1 --input-tokens 1 --output-tokens 1 --db typo.db 2>/dev/null || status=$?
expect "a misspelt device" "$status $(sqlite3 typo.db 'SELECT count(*) FROM points')" "2 0"

"$loadline" sweep gpt2 --device l4 --requests 1 --input-tokens 5,50 --prefix-tokens 9 --output-tokens 1 --db long.db >/dev/null
expect "a prefix that is longer than one input" "$(sqlite3 long.db 'SELECT count(*), count(run_id) FROM points')" "2|1"
