#!/usr/bin/env bash
# Builds gensim for the Python given, or else python3, and installs it there. Needs a C and a C++ compiler.
# gensim has no wheel for Python 3.14, and the C files in its source package are too old to compile.
set -euo pipefail
python=${1:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$python" -m pip download --quiet --no-deps --no-binary gensim --dest "$work" gensim==4.4.0
tar -xzf "$work"/gensim-*.tar.gz -C "$work" --strip-components 1
find "$work/gensim" \( -name '*.c' -o -name '*.cpp' \) -delete # Its build then makes them again with Cython.
# The package lacks this module's source. Only gensim's Levenshtein index uses it, and lahjat does not.
echo 'FastSS = editdist = None' > "$work/gensim/similarities/fastss.pyx"
"$python" -m pip install --quiet "$work"
