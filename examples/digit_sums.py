"""A network learns to read digits from the sums of pairs alone.

It never sees a digit's label. For two images it gives two distributions over 0 to 9, a circuit
turns those into the chance of the pair's known sum, and training makes that chance large.

    pip install torch scikit-learn matplotlib tqdm
    python examples/digit_sums.py
"""

import argparse
import time
from pathlib import Path

import torch
from matplotlib.figure import Figure
from sklearn.datasets import load_digits  # type: ignore[import-untyped]
from torch import Tensor, nn
from tqdm import trange  # type: ignore[import-untyped]

import warmstart
from warmstart.torch import CircuitLayer

DIGITS = 10
HELD_OUT = 397  # Of 1,797 images. The rest make 700 pairs.
BATCH = 32


def sum_circuit() -> warmstart.Circuit:
    """Variables 1 to 10 name the first digit, and 11 to 20 the second. Root s: their sum is s."""
    builder = warmstart.Builder()
    first, second = (
        [
            builder.and_((start + other) * (1 if other == digit else -1) for other in range(DIGITS))
            for digit in range(DIGITS)
        ]
        for start in (1, 1 + DIGITS)
    )
    return builder.finish(
        builder.or_(first[a] & second[total - a] for a in range(DIGITS) if 0 <= total - a < DIGITS)
        for total in range(2 * DIGITS - 1)
    )


def train(
    pairs: Tensor, sums: Tensor, images: Tensor, labels: Tensor, epochs: int
) -> tuple[list[float], list[float]]:
    """Learns from `pairs` and `sums`. Gives each epoch's loss, and its accuracy on `images`."""
    network = nn.Sequential(
        nn.Linear(64, 256), nn.ReLU(), nn.Dropout(0.2), nn.Linear(256, DIGITS), nn.LogSoftmax(-1)
    ).to(pairs.device)
    optimiser = torch.optim.AdamW(network.parameters(), lr=3e-3)

    # A digit is one choice among ten, so a true literal weighs its probability and a false one 1.
    log_chance = CircuitLayer(sum_circuit(), input="log_weights")
    log_ones = torch.zeros(2 * DIGITS, device=pairs.device)

    losses, accuracies = [], []
    progress = trange(epochs, unit="epoch")
    for _ in progress:
        network.train()
        total = 0.0
        for batch in torch.split(torch.randperm(len(pairs)), BATCH):
            log_digits = network(pairs[batch]).flatten(1)
            loss = -log_chance(log_digits, log_ones, root=sums[batch]).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.item() * len(batch)

        network.eval()
        with torch.no_grad():
            accuracies.append((network(images).argmax(1) == labels).float().mean().item())
        losses.append(total / len(pairs))
        progress.set_postfix(loss=f"{losses[-1]:.3f}", held_out=f"{accuracies[-1]:.1%}")
    return losses, accuracies


def plot(losses: list[float], accuracies: list[float], path: Path) -> None:
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    figure.suptitle("Reading digits, learnt from the sums of pairs")
    left, right = figure.subplots(1, 2)
    epochs = range(1, len(losses) + 1)
    left.plot(epochs, losses)
    left.set(xlabel="Epoch", ylabel="Training loss: -log P(sum)", ylim=0)
    right.plot(epochs, [100 * accuracy for accuracy in accuracies])
    right.set(xlabel="Epoch", ylabel="Held-out digits read right (%)", ylim=(0, 100))
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description="Learn to read digits from the sums of pairs.")
    parser.add_argument("--device", default="cpu", help="as PyTorch names it (default: cpu)")
    parser.add_argument("--epochs", type=int, default=40, help="(default: 40)")
    parser.add_argument("--seed", type=int, default=0, help="(default: 0)")
    parser.add_argument(
        "--plot", type=Path, default="digit_sums.png", help="(default: %(default)s)"
    )
    options = parser.parse_args()
    if options.epochs < 1:
        parser.error("--epochs must be at least 1")

    torch.set_num_threads(1)  # The network is so small that threads only wait for each other.
    torch.manual_seed(options.seed)
    pixels, digits = load_digits(return_X_y=True)
    order = torch.randperm(len(digits))
    images = (torch.from_numpy(pixels).float()[order] / 8 - 1).to(options.device)
    labels = torch.from_numpy(digits)[order].to(options.device)

    # Each training image is in one pair, so the sums do not give away its label.
    pairs = images[HELD_OUT:].view(-1, 2, 64)
    sums = labels[HELD_OUT:].view(-1, 2).sum(1)

    start = time.perf_counter()
    losses, accuracies = train(pairs, sums, images[:HELD_OUT], labels[:HELD_OUT], options.epochs)
    seconds = time.perf_counter() - start
    plot(losses, accuracies, options.plot)
    print(f"{accuracies[-1]:.1%} of {HELD_OUT} held-out digits are right, after {seconds:.1f} s.")
    print(f"The plot is in {options.plot}.")


if __name__ == "__main__":
    main()
