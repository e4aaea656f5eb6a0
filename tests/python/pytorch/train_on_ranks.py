"""What torchrun starts: each rank trains on its share of a batch, and reports into a folder."""

import json
import sys
from pathlib import Path

import torch
from torch import distributed

import warmstart
from warmstart.torch import CircuitLayer

VARIABLES = 400


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.network = torch.nn.Linear(4, VARIABLES, dtype=torch.float64)
        builder = warmstart.Builder()
        literals = range(1, VARIABLES + 1)
        gates = builder.exactly(100, literals), builder.at_most(120, literals)
        self.constraints = torch.nn.ModuleList(
            CircuitLayer(builder.finish([gate])) for gate in gates
        )

    def forward(self, features):
        logits = self.network(features)
        return -sum(layer(logits).mean() for layer in self.constraints)


def train(model, rank, ranks):
    generator = torch.Generator().manual_seed(1)
    optimiser = torch.optim.SGD(model.parameters(), lr=1)
    losses = []
    for _ in range(8):
        features = torch.randn(16, 4, dtype=torch.float64, generator=generator)
        optimiser.zero_grad()
        loss = model(features[rank::ranks])
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


def main():
    distributed.init_process_group("gloo")
    rank = distributed.get_rank()
    model = Model()
    train(torch.nn.parallel.DistributedDataParallel(model), rank, distributed.get_world_size())
    report = {
        "weight": model.network.weight.tolist(),
        "from_store": [[plan.from_store for plan in layer.plans()] for layer in model.constraints],
    }
    Path(sys.argv[1], f"{rank}.json").write_text(json.dumps(report))
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
