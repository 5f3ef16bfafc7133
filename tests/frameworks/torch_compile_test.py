"""PyTorch: torch.compile with autograd, random numbers, sorting, and a CUDA graph."""

import torch


def loss_of(x: torch.Tensor) -> torch.Tensor:
    return (torch.sin(x) * x).softmax(1).square().sum()


def gradient(x: torch.Tensor, compiled: bool) -> torch.Tensor:
    x = x.clone().requires_grad_()
    return torch.autograd.grad((torch.compile(loss_of) if compiled else loss_of)(x), x)[0].cpu()


assert torch.cuda.is_available() and torch.cuda.device_count() == 1
torch.manual_seed(0)
values = torch.randn(16, 64, device="cuda")
assert abs(values.mean().item()) < 0.15 and abs(values.std().item() - 1) < 0.15
torch.testing.assert_close(gradient(values, compiled=True), gradient(values.cpu(), compiled=False))
assert torch.equal(values.sort().values.cpu(), values.cpu().sort().values)

counter, graph = torch.zeros(4, device="cuda"), torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    counter += 1
graph.replay()
graph.replay()
assert counter.tolist() == [2] * 4
print("PASS")
