"""More library work, across data types, attention back ends, backward passes and operators. See harness.py."""

import torch
import torch.nn.functional as F
from harness import Step, case, main, values
from torch.nn.attention import SDPBackend, sdpa_kernel


def indices(limit: int, *shape: int) -> torch.Tensor:
    return torch.randint(0, limit, shape).cuda()


def gradients(result: torch.Tensor, *inputs: torch.Tensor) -> Step:
    upstream = values(*result.shape, dtype=result.dtype)
    return lambda: torch.autograd.grad(result, inputs, upstream, retain_graph=True)


@case
def gemm_fp64() -> Step:
    a, b = values(512, 512, dtype=torch.float64), values(512, 512, dtype=torch.float64)
    return lambda: a @ b


@case
def gemm_int8() -> Step:
    a, b = ((values(1024, 1024) * 8).to(torch.int8) for _ in range(2))
    return lambda: torch._int_mm(a, b.T)


@case
def gemm_fp8() -> Step:
    a, b = (values(1024, 1024, dtype=torch.float8_e4m3fn) for _ in range(2))
    one = torch.ones((), device="cuda")
    return lambda: torch._scaled_mm(a, b.T, one, one, out_dtype=torch.bfloat16)


@case
def batched_fp16() -> Step:
    a, b = values(32, 200, 96, dtype=torch.float16), values(32, 96, 136, dtype=torch.float16)
    return lambda: a @ b


def attention(backend: SDPBackend, backward: bool = False) -> Step:
    q, k, v = (values(2, 8, 512, 64, grad=backward) for _ in range(3))

    def step() -> torch.Tensor:
        with sdpa_kernel(backend):
            return F.scaled_dot_product_attention(q, k, v)

    return gradients(step(), q, k, v) if backward else step


@case
def efficient_attention() -> Step:
    return attention(SDPBackend.EFFICIENT_ATTENTION)


@case
def cudnn_attention() -> Step:
    return attention(SDPBackend.CUDNN_ATTENTION)


@case
def flash_backward() -> Step:
    return attention(SDPBackend.FLASH_ATTENTION, backward=True)


@case
def convolution_backward() -> Step:
    image = values(8, 64, 28, 28, dtype=torch.float16, grad=True)
    weights = values(64, 64, 3, 3, dtype=torch.float16, grad=True)
    return gradients(F.conv2d(image, weights, padding=1), image, weights)


@case
def strided_convolution() -> Step:
    image, weights = values(8, 3, 112, 112, dtype=torch.float32), values(64, 3, 7, 7, dtype=torch.float32)
    return lambda: F.max_pool2d(F.conv2d(image, weights, stride=2, padding=3), 3, 2, 1)


@case
def depthwise() -> Step:
    image, weights = values(8, 96, 28, 28), values(96, 1, 5, 5)
    return lambda: F.conv2d(image, weights, padding=2, groups=96)


@case
def batch_norm() -> Step:
    image, scale = values(16, 64, 28, 28, dtype=torch.float32, grad=True), values(64, dtype=torch.float32, grad=True)
    upstream = values(16, 64, 28, 28, dtype=torch.float32)
    return lambda: torch.autograd.grad(F.batch_norm(image, None, None, scale, scale, True), (image, scale), upstream)


@case
def other_norms() -> Step:
    x, scale = values(1024, 1024), values(1024)
    return lambda: F.group_norm(F.rms_norm(x, (1024,), scale).view(16, 64, 1024), 8)


@case
def sorting() -> Step:
    keys = indices(1000, 200_000).float()
    return lambda: (keys.sort(), keys.view(100, -1).topk(8), keys.cumsum(0))


@case
def sparse_product() -> Step:
    matrix = (values(2048, 2048, dtype=torch.float32) * (indices(32, 2048, 2048) == 0)).to_sparse_csr()
    dense = values(2048, 64, dtype=torch.float32)
    return lambda: matrix @ dense


@case
def indexing() -> Step:
    table, rows = values(4096, 128, dtype=torch.float32), indices(4096, 8192)
    return lambda: torch.zeros_like(table).index_add_(0, rows, F.embedding(rows, table))[rows[:1000], :64]


@case
def recurrent() -> Step:
    layer, x = torch.nn.LSTM(128, 128).cuda(), values(4, 32, 128, dtype=torch.float32)
    layer.requires_grad_(False)
    return lambda: layer(x)


@case
def compiled() -> Step:
    x, weights = values(1024, 512), values(512, 512)
    function = torch.compile(lambda: F.softmax(F.silu(F.layer_norm(x, (512,)) @ weights) + x, dim=-1))
    return lambda: function()


@case
def graph_replay() -> Step:
    x, weights = values(256, 512), values(512, 512)
    F.linear(x, weights)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.copy_(F.relu(F.linear(x, weights)) / 4)
    return lambda: graph.replay()


if __name__ == "__main__":
    main()
