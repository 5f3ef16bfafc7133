"""Work that spends its time in closed libraries and in PyTorch's own kernels. See harness.py."""

import torch
import torch.nn.functional as F
from harness import Step, case, main, values
from torch.cuda import nvtx
from torch.nn.attention import SDPBackend, sdpa_kernel


def product(m: int, n: int, k: int, dtype: torch.dtype, tf32: bool = False) -> Step:
    a, b = values(m, k, dtype=dtype), values(n, k, dtype=dtype)

    def step() -> torch.Tensor:
        torch.backends.cuda.matmul.allow_tf32 = tf32
        return a @ b.T

    return step


@case
def gemm_bf16() -> Step:
    return product(2048, 2048, 2048, torch.bfloat16)


@case
def gemm_fp32() -> Step:
    return product(1024, 1024, 512, torch.float32)


@case
def gemm_tf32() -> Step:
    return product(1024, 2048, 1024, torch.float32, tf32=True)


@case
def gemv_bf16() -> Step:
    return product(1, 4096, 4096, torch.bfloat16)


@case
def flash_attention() -> Step:
    q, k, v = (values(2, 16, 1024, 64) for _ in range(3))

    def step() -> torch.Tensor:
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            return F.scaled_dot_product_attention(q, k, v, is_causal=True)

    return step


@case
def convolution() -> Step:
    image = values(16, 128, 56, 56, dtype=torch.float16).contiguous(memory_format=torch.channels_last)
    weights = values(128, 128, 3, 3, dtype=torch.float16).contiguous(memory_format=torch.channels_last)
    return lambda: F.conv2d(image, weights, padding=1)


@case
def normalise() -> Step:
    x, scale = values(4096, 2048), values(2048)
    return lambda: F.softmax(F.gelu(F.layer_norm(x, (2048,), scale, scale)), dim=-1)


@case
def fft() -> Step:
    signal = values(1024, 4096, dtype=torch.float32).to(torch.complex64)
    return lambda: torch.fft.fft(signal)


def transformer_block(batch: int, tokens: int, past: int) -> Step:
    width, heads = 1024, 16
    x, scale = values(batch, tokens, width), values(width)
    qkv, out, up, down = (
        values(3 * width, width),
        values(width, width),
        values(4 * width, width),
        values(width, 4 * width),
    )
    cache = [values(batch, heads, past, width // heads) for _ in range(2)]

    def step() -> torch.Tensor:
        with nvtx.range("norms"):
            h = F.layer_norm(x, (width,), scale)
        with nvtx.range("projections"):
            q, k, v = F.linear(h, qkv).view(batch, tokens, 3, heads, -1).permute(2, 0, 3, 1, 4)
        if past:
            with nvtx.range("cache"):
                k, v = torch.cat([cache[0], k], 2), torch.cat([cache[1], v], 2)
        with nvtx.range("attention"), sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            mixed = F.scaled_dot_product_attention(q, k, v, is_causal=not past)
        with nvtx.range("projections"):
            y = x + F.linear(mixed.transpose(1, 2).reshape(batch, tokens, width), out)
        with nvtx.range("norms"):
            h = F.layer_norm(y, (width,), scale)
        with nvtx.range("mlp"):
            return y + F.linear(F.gelu(F.linear(h, up)), down)

    return step


@case
def transformer_prefill() -> Step:
    return transformer_block(2, 1024, 0)


@case
def transformer_decode() -> Step:
    return transformer_block(4, 1, 1023)


@case
def training_step() -> Step:
    x, labels = values(1024, 1024), torch.randint(0, 1024, (1024,)).cuda()
    layers = [values(2048, 1024, grad=True), values(1024, 2048, grad=True)]
    optimiser = torch.optim.AdamW(layers, fused=True)

    def step() -> None:
        optimiser.zero_grad()
        F.cross_entropy(F.linear(F.relu(F.linear(x, layers[0])), layers[1]), labels).backward()
        optimiser.step()

    return step


if __name__ == "__main__":
    main()
