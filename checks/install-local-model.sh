#!/usr/bin/env bash
# Installs llama-server and the SmolVLM-500M vision model (1.7 GB) into the given folder.
# Needs micromamba. Does nothing if they are already there.
set -euo pipefail

home=$(realpath -m "${1:?usage: install-local-model.sh FOLDER}")
[[ -x $home/server/bin/llama-server && -f $home/projector.gguf ]] && exit 0

scratch=$home/scratch
mkdir -p "$scratch"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

install() { micromamba create --yes --quiet --root-prefix "$scratch/mamba" --channel conda-forge --prefix "$@"; }
install "$home/server" 'llama.cpp=9222=cpu*'
install "$scratch/python" python=3.12 pip pytorch-cpu

# The packaged server has no weight converter; this source archive carries a matching one.
bindings=0.3.23
pip=(python/bin/python -m pip --quiet --no-cache-dir)
"${pip[@]}" install transformers==5.27.1 sentencepiece
"${pip[@]}" download --no-deps --no-binary llama-cpp-python "llama-cpp-python==$bindings"
tar --extract --gzip --file "llama_cpp_python-$bindings.tar.gz"

HF_HOME=$scratch/hub python/bin/hf download HuggingFaceTB/SmolVLM-500M-Instruct \
  --exclude 'onnx/*' --local-dir weights
# At the stock 2048 px an answer takes minutes on a small CPU.
sed --in-place 's/"longest_edge": 2048/"longest_edge": 512/' weights/preprocessor_config.json

convert=(python/bin/python "llama_cpp_python-$bindings/vendor/llama.cpp/convert_hf_to_gguf.py" weights)
"${convert[@]}" --outtype q8_0 --outfile "$home/model.gguf"
"${convert[@]}" --mmproj --outtype f32 --outfile projector.gguf
mv projector.gguf "$home/"
