"""Writes random CUDA kernels. Stored answers depend on every choice made here, and on the order of the choices."""
