"""Record what ArviZ makes of some Markov chains, for the tests of R-hat and the effective sample size.

Usage: mixing.py FILE
"""

import json
import sys
from pathlib import Path
from typing import Any

import arviz
import numpy as np
from numpy.typing import NDArray

Draws = NDArray[np.float64]


def autoregressive(rng: np.random.Generator, chains: int, steps: int, correlation: float) -> Draws:
    draws = rng.normal(size=(chains, steps))
    for step in range(1, steps):
        draws[:, step] += correlation * draws[:, step - 1]
    return draws


def with_rejections(rng: np.random.Generator, draws: Draws, share: float) -> Draws:
    """Repeat some draws, as a chain does when it rejects a proposal."""
    for step in range(1, draws.shape[1]):
        rejected = rng.random(len(draws)) < share
        draws[rejected, step] = draws[rejected, step - 1]
    return draws


def case(name: str, draws: Draws) -> dict[str, Any]:
    draws = np.round(draws, 3)
    rhat = float(arviz.rhat(draws, method="rank"))
    ess = float(arviz.ess(draws, method="bulk"))
    return {"name": name, "rhat": rhat, "ess": ess, "draws": draws.tolist()}


def main() -> None:
    rng = np.random.default_rng(1)
    cases = [
        case("independent", autoregressive(rng, 4, 60, 0)),
        case("slow", autoregressive(rng, 4, 120, 0.9)),
        case("anticorrelated", autoregressive(rng, 3, 50, -0.7)),
        case("an odd length", autoregressive(rng, 5, 21, 0.5)),
        case("the shortest", autoregressive(rng, 2, 4, 0)),
        case("short", autoregressive(rng, 5, 10, 0.3)),
        case("mostly rejected", with_rejections(rng, autoregressive(rng, 5, 40, 0), 0.8)),
        case("different means", autoregressive(rng, 3, 40, 0.2) + np.array([[0], [0], [3]])),
        case("different spreads", autoregressive(rng, 3, 40, 0.2) * np.array([[1], [1], [6]])),
        case("drifting", autoregressive(rng, 3, 40, 0.2) + np.linspace(0, 4, 40)),
    ]
    lines = ",\n".join(map(json.dumps, cases))
    Path(sys.argv[1]).write_text(f'{{"arviz": "{arviz.__version__}", "cases": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    main()
