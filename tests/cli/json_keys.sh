#!/usr/bin/env bash
# Holds the keys of every command's JSON against json_keys.txt, which has each command and then a line for each
# of its objects. Scripts rely on those keys: one may be added there, and none may be renamed or removed.
set -euo pipefail
loadline=$(realpath "$1")
pinned=$(realpath "$(dirname "$0")/json_keys.txt")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
export XDG_CACHE_HOME=$PWD/cache LC_ALL=C

cat >small.json <<'END'
{"model_type": "llama", "dtype": "bfloat16", "vocab_size": 1000, "hidden_size": 256, "intermediate_size": 512,
 "num_hidden_layers": 2, "num_attention_heads": 8, "num_key_value_heads": 2, "max_position_embeddings": 1024}
END
echo '{"nodes": [{"name": "a", "bytes": 8}, {"name": "b", "bytes": 8, "inputs": ["a"]}]}' >operators.json
printf '%s\n' id,lower,upper,size a,0,2,8 >buffers.csv
printf '%s\n' op,format,m,n,k,latency_us gemm,bf16,1,{1024,2048,4096},4096,20 >kernels.csv
printf '%s\n' model,concurrency,input_tokens,output_tokens,tpot_ms gpt2,2,50,9,3 >benchmarks.csv
printf '%s\n' 'Model loading took 14.99 GiB' >vllm.log

# For each object of answer.json, its path without the places in arrays, and its keys.
keys() {
    sqlite3 -separator ' ' :memory: "SELECT path, key FROM json_tree(CAST(readfile('answer.json') AS TEXT))
        WHERE typeof(key) = 'text'" | sed -E 's/"//g; s/\[[0-9]+\]/[]/g; s/^\$\.?/./' | sort -u |
        awk '$1 != path { printf "%s  %s:", end, $1; path = $1; end = "\n" } { printf " %s", $2 } END { print "" }'
}

grep '^[^ ]' "$pinned" | while read -ra words; do
    echo "${words[*]}"
    "$loadline" "${words[@]}" --json >answer.json 2>messages || (($? == 1)) || { cat messages >&2 && exit 1; }
    keys
done >found
diff -u "$pinned" found
