#!/usr/bin/env bash
# Opens reports in headless Chromium, and checks what their page drew. Status 77 means that there is no browser.
set -euo pipefail
loadline=$1
browser=$(command -v chromium || command -v chromium-browser || command -v google-chrome) || exit 77
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# Leaves the text of the header and the sections in `page`. Only a script that ran to its end draws the footer.
draw() {
    "$browser" --headless --no-sandbox --disable-gpu --disable-background-networking --user-data-dir=profile \
        --dump-dom "file://$folder/report.html#run=$1" 2>/dev/null | sed -n '/<header>/,/<\/main>/p' >page
    has '<footer'
    if grep -oE '.{0,60}(NaN|undefined|Infinity|null|\[object|<img).{0,30}' page; then
        echo "run $1 drew the text above"
        exit 1
    fi
}

has() {
    for text in "$@"; do
        grep -qF -- "$text" page || { echo "the page lacks: $text" && exit 1; }
    done
}

attack='</script><img src=x onerror=alert(1)>'
echo "{\"base\": \"h100-sxm\", \"name\": \"$attack\"}" >gpu.json
printf 'Model loading took 90 GiB\nAvailable KV cache memory: 9 GiB\n' >vllm.log
traffic=(--requests 60 --rate 8 --input-tokens 500 --output-tokens 50 --range-ratio 0.2 --record dispatches)
{
    "$loadline" sim qwen3-30b-a3b --device gpu.json "${traffic[@]}" --policy hints,fused
    "$loadline" sim qwen3-30b-a3b --device h200-sxm "${traffic[@]}" --engine vllm
    "$loadline" sim grid:9x9 --device l4 --record dispatches
    "$loadline" sim gpt2 --device l4 --requests 1 --input-tokens 1 --output-tokens 1
    "$loadline" sim gpt2 --device l4 --requests 2 --input-tokens 2k --output-tokens 1 --record summary
    "$loadline" compare vllm.log --model qwen3-30b-a3b --device h200-sxm || (($? == 1))
    "$loadline" report --title "$attack"
} >/dev/null

draw 1
has 'Keeps up' '<h1>&lt;/script&gt;&lt;img' '60 requests' 'layers.*.experts_down' 'beyond the tolerance'
for section in answer memory arena latency load topologies policies frontier checks runs recipe; do
    has "<section id=\"$section\""
done
draw 3
has 'vLLM' '<section id="arena"'
draw 4
has ' dispatches.'
draw 5
has '1 request over'
draw 6
has 'serves none of these 2 requests'
