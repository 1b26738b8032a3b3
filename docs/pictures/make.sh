#!/usr/bin/env bash
# Retakes the README's picture: the top of a report, in light and in dark. It needs Chromium.
set -euo pipefail
pictures=$(realpath "$(dirname "$0")")
loadline=$pictures/../../build/loadline
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

"$loadline" sim llama-3.1-70b --engine vllm --device h100-sxm --tp 4 --weights fp8 --max-model-len 16K \
    --requests 5000 --rate 7 --input-tokens 2k --output-tokens 400 --range-ratio 0.1
"$loadline" report

schemes=(dark light)
for scheme in 0 1; do
    chromium --headless --no-sandbox --disable-background-networking --user-data-dir=profile --hide-scrollbars \
        --blink-settings=preferredColorScheme=$scheme --window-size=1160,955 \
        --screenshot="$pictures/report-${schemes[scheme]}.png" "file://$folder/report.html" 2>/dev/null
done
