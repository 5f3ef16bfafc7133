#!/bin/sh
# Makes mine.so, a plug-in for the warpsim on PATH, from mine.cpp or the file that you name.
set -eu
prefix=$(dirname "$(readlink -f "$(command -v warpsim)")")/..
# The headers are in the first place if warpsim is installed, and in the second if it runs from its build folder.
"${CXX:-c++}" -std=c++20 -O2 -shared -fPIC -I"$prefix/include/warpsim" -I"$prefix" "${1:-mine.cpp}" -o mine.so
