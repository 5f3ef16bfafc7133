#!/bin/bash
# Compiles the examples' sources to PTX again, with line numbers and without this machine's paths. Needs nvcc.
# usage: [ARCH=sm_80] traces/examples/compile.sh [NAME.cu...], with names relative to this folder
set -eu
cd "$(dirname "$0")"
[ $# -gt 0 ] || set -- *.cu
for source in "$@"; do
  ptx=${source%.cu}.ptx
  nvcc -O2 -arch="${ARCH:-sm_75}" -lineinfo -ptx "$source" -o "$ptx"
  sed -i -E 's|^(\s*\.file\s+[0-9]+\s+")[^"]*/|\1|' "$ptx"
done
