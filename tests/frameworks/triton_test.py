"""Triton: a softmax, and a product on tensor cores that it tunes by timing."""

from functools import partial

import torch
import triton
import triton.language as tl

# By default it repeats each candidate a thousand times, which tells a simulator nothing new.
BENCH_ONCE = partial(triton.testing.do_bench, warmup=0, rep=0)


@triton.jit
def softmax(x: tl.tensor, out: tl.tensor, columns: int, BLOCK: tl.constexpr) -> None:
    at = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * columns + at, mask=at < columns, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + tl.program_id(0) * columns + at, powers / tl.sum(powers, axis=0), mask=at < columns)


@triton.autotune(configs=[triton.Config({"TILE": tile}) for tile in (16, 64)], key=["size"], do_bench=BENCH_ONCE)
@triton.jit
def product(a: tl.tensor, b: tl.tensor, out: tl.tensor, size: int, TILE: tl.constexpr) -> None:
    within = tl.arange(0, TILE)
    rows, columns = tl.program_id(0) * TILE + within, tl.program_id(1) * TILE + within
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, size, TILE):
        left = tl.load(a + rows[:, None] * size + start + within[None, :])
        total += tl.dot(left, tl.load(b + (start + within[:, None]) * size + columns[None, :]))
    tl.store(out + rows[:, None] * size + columns[None, :], total)


torch.manual_seed(0)
values = torch.randn(8, 100)
result = torch.empty(8, 100, device="cuda")
softmax[(8,)](values.cuda(), result, 100, BLOCK=128)
torch.testing.assert_close(result.cpu(), values.softmax(1))

matrix = torch.randint(-3, 4, (128, 128)).float()
halves, result = matrix.half().cuda(), torch.empty(128, 128, device="cuda")
product[lambda chosen: (128 // chosen["TILE"],) * 2](halves, halves, result, 128)
torch.testing.assert_close(result.cpu(), matrix @ matrix)
print("PASS")
