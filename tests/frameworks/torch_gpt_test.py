"""PyTorch: ten steps of a tiny GPT, whose losses must be the CPU's."""

import copy

import torch
from torch import nn
from torch.nn import functional

TOKENS, LENGTH, WIDTH, HEADS, STEPS = 32, 16, 32, 2, 10


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.qkv, self.out = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(self.norm(x)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.out(functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class Gpt(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.places = nn.Embedding(TOKENS, WIDTH), nn.Parameter(torch.randn(LENGTH, WIDTH))
        self.layers = nn.Sequential(Block(), Block(), nn.LayerNorm(WIDTH), nn.Linear(WIDTH, TOKENS))

    def forward(self, text: torch.Tensor) -> torch.Tensor:
        return self.layers(self.words(text) + self.places)


def train(model: nn.Module, text: torch.Tensor) -> list[float]:
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    losses = []
    for _ in range(STEPS):
        loss = functional.cross_entropy(model(text[:, :-1]).flatten(0, 1), text[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


torch.manual_seed(0)
gpt, sentences = Gpt(), torch.randint(TOKENS, (2, LENGTH + 1))
on_gpu, on_cpu = train(copy.deepcopy(gpt).cuda(), sentences.cuda()), train(gpt, sentences)
torch.testing.assert_close(on_gpu, on_cpu, rtol=1e-4, atol=0)
difference = max(abs(ours - theirs) for ours, theirs in zip(on_gpu, on_cpu, strict=True))
print(f"PASS: the loss falls from {on_gpu[0]:.4f} to {on_gpu[-1]:.4f}, within {difference:.1e} of the CPU's")
