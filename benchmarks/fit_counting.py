"""Refit the constants of the default count on synthetic data, and judge them on other data.

    python benchmarks/fit_counting.py [--replicates 16] [--held-out DIR ...] [--set depth.RIDGE=2]

The weights of the score maximise the likelihood of the true counts, as in a conditional logit
model. The bars for a split are quantiles of the evidence in single clusters, and the finer bar is
the one that gives most right counts. `--set` first changes a constant that shapes the proposals, so
that its effect can be seen.
"""

import argparse
import importlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from counting import labelled, synthetic
from families import GROUPS
from scipy.optimize import minimize
from scipy.special import softmax

from hdasym.data.counting import evidence, samples, spikes

LEFT_OUT = ("wide, untuned",)
# More tables are drawn where the choice is close, and where a quantile has few families behind it.
MORE = {"crowded": 3, "one wide cluster": 5}
# The share of single clusters that may be split. Few wide rows are also tested by rotations.
LEVELS = {"tall": 0.04, "wide": 0.02}
# Some true counts cannot be seen in the data. This floor keeps them from bending the weights.
FLOOR = 0.01


@dataclass(frozen=True)
class Case:
    """One table's proposals, and the largest constants of the bars that they would pass."""

    group: str
    truth: int
    kind: str
    counts: np.ndarray
    terms: np.ndarray
    highest_bar: float
    highest_finer_bars: np.ndarray

    def answer(self, weights, bars, finer_bar):
        if self.highest_bar <= bars[self.kind]:
            return 1
        left = self.counts >= self.counts[self.highest_finer_bars > finer_bar].max(initial=0)
        return self.counts[left][np.argmax(self.terms[left] @ weights)]


def cases(tables):
    for group, _, table, truth in tables:
        rng = np.random.default_rng(0)
        rows = samples.standard_form(table, 4, 2000, rng)
        tame = spikes.without_wild_rows(rows.points)
        if len(tame) < samples.FEW_ROWS:
            continue
        points, bulk = spikes.denoise(tame) or (samples.spread_ties(rows, rng), None)
        proposals, _ = evidence.propose(points)
        strengths = np.array([proposal.evidence for proposal in proposals])
        at_one, rise = evidence.bars(points, 1, 0)
        yield Case(
            group,
            truth,
            "wide" if bulk else "tall",
            np.array([len(proposal.pieces) for proposal in proposals]),
            np.array([proposal.terms() for proposal in proposals]),
            (strengths.max(initial=0) - rise) / (at_one - rise),
            strengths - rise,
        )


def loss(weights, some):
    """The mean of minus the log probability of the true count, where that was proposed."""
    chances = [
        softmax(np.log(10) * case.terms @ weights) @ (case.counts == case.truth)
        for case in some
        if case.truth in case.counts
    ]
    return -np.mean(np.log(np.add(chances, FLOOR)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replicates", type=int, default=16)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--held-out", type=Path, nargs="+", default=[])
    parser.add_argument("--set", nargs="+", default=[], metavar="MODULE.NAME=VALUE")
    args = parser.parse_args()
    for setting in args.set:
        name, value = setting.split("=")
        module, name = name.split(".")
        module = importlib.import_module(f"hdasym.data.counting.{module}")
        setattr(module, name, type(getattr(module, name))(value))
    everything = [
        case
        for group in GROUPS
        for case in cases(synthetic(args.replicates * MORE.get(group, 1), args.seed, [group]))
    ]
    fitted = [case for case in everything if case.group not in LEFT_OUT]
    fit = minimize(loss, np.ones(len(evidence.WEIGHTS)), args=(fitted,))
    bars = {
        kind: np.quantile([c.highest_bar for c in fitted if (c.truth, c.kind) == (1, kind)], 1 - p)
        for kind, p in LEVELS.items()
    }
    finer = max(
        np.arange(50, 100) / 10,
        key=lambda bar: sum(case.answer(fit.x, bars, bar) == case.truth for case in fitted),
    )
    print(f"WEIGHTS = {tuple(fit.x.round(2).tolist())}, with loss {fit.fun:.4f}")
    print(f"TALL_BAR, WIDE_BAR, FINER_BAR = {bars['tall']:.1f}, {bars['wide']:.1f}, {finer}")
    everything += [case for path in args.held_out for case in cases(labelled(path.name, path))]
    for group in dict.fromkeys(case.group for case in everything):
        right = [c.answer(fit.x, bars, finer) == c.truth for c in everything if c.group == group]
        role = "fitted" if any(case.group == group for case in fitted) else "held out"
        print(f"{group} ({role}): {sum(right)} of {len(right)}")


if __name__ == "__main__":
    main()
