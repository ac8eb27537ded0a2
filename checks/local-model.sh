#!/usr/bin/env bash
# Asks a real vision model, on loopback, to read a word from a generated picture through each wire
# format that llama-server speaks. Needs micromamba, ImageMagick and the DejaVu fonts.
# The model is installed once, into $ATTACHE_MODEL_HOME.
set -euo pipefail
cd "$(dirname "$0")/.."

home=${ATTACHE_MODEL_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/attache-local-model}
port=${PORT:-18080}
checks/install-local-model.sh "$home"
cargo build --release --locked

scratch=$(mktemp -d)
"$home/server/bin/llama-server" --model "$home/model.gguf" --mmproj "$home/projector.gguf" \
  --host 127.0.0.1 --port "$port" --ctx-size 8192 --parallel 1 --temp 0 --n-predict 32 \
  >"$scratch/server.log" 2>&1 &
server=$!
trap 'kill "$server"; rm -rf "$scratch"' EXIT
curl --silent --fail --retry 60 --retry-delay 1 --retry-all-errors --output /dev/null \
  "http://127.0.0.1:$port/health"

export ATTACHE_DATA_DIR=$scratch/data ATTACHE_CONFIG=$scratch/attache.json
for case in openai-chat:TIGER anthropic:LEMON openai-responses:RIVER; do
  api=${case%:*} word=${case#*:}
  # No input is configured, so the server is also asked whether the model has vision.
  printf '{"provider": {"local": {"api": "%s", "base_url": "http://127.0.0.1:%s/v1"}}}' \
    "$api" "$port" >"$ATTACHE_CONFIG"
  # Black on transparent, which this server would see as black on black.
  convert -size 2400x2400 xc:none -font DejaVu-Sans-Bold -pointsize 520 -gravity center \
    -annotate 0 "$word" "$scratch/picture.png"
  answer=$(target/release/attache run --model local/smolvlm --no-stdin \
    --file "$scratch/picture.png" "What word is written in the image?")
  echo "$api:$answer"
  [[ ${answer^^} == *"$word"* ]] || { echo "expected $word" >&2; exit 1; }
done
