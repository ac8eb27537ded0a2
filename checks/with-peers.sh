#!/usr/bin/env bash
# Runs Python beside sharp, Pillow, Codex and OpenCode, in a network that has only loopback.
#
#   checks/with-peers.sh -m other_agents
#   checks/with-peers.sh -m benchmark FOLDER
#   ATTACHE_CORPUS=FOLDER checks/with-peers.sh -m benchmark.documents
#   checks/with-peers.sh -m benchmark.closer PHOTO
#
# Needs Linux, root, Node, Python, GNU time and iproute2.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")

[[ -d $root/target/peers ]] ||
  npm install --silent --ignore-scripts --prefix "$root/target/peers" sharp @openai/codex opencode-ai
python3 -m venv "$root/target/venv"
"$root/target/venv/bin/pip" install --quiet --requirement "$root/checks/requirements.txt"
[[ ${2:-} != benchmark.documents ]] ||
  "$root/target/venv/bin/pip" install --quiet --requirement "$root/checks/benchmark/requirements.txt"
cargo build --quiet --release --manifest-path "$root/Cargo.toml" \
  --bins --example scripted-provider --example time-admission

export PYTHONPATH=$root/checks
exec unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$root/target/venv/bin/python" "$@"
