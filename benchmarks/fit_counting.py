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
from functools import cached_property
from pathlib import Path

import numpy as np
from counting import labelled, synthetic
from families import GROUPS, single
from scipy.optimize import minimize
from scipy.special import softmax

from hdasym.data.counting import evidence, samples, spikes

LEFT_OUT = ("wide, untuned",)
# More tables are drawn where the choice is close, and where a quantile has few families behind it.
MORE = {"crowded": 2, "one wide cluster": 4} | dict.fromkeys(single.GROUPS, 3)
# The shares of tall and of wide single clusters that may be split. Few wide rows are also tested by
# rotations, at 1%.
LEVELS = (0.035, 0.02)
# Some true counts cannot be seen in the data. This floor keeps them from bending the weights.
FLOOR = 0.01


@dataclass(frozen=True)
class Case:
    """One table's coordinates after the removal of noise, and its proposals."""

    group: str
    truth: int
    wide: bool
    points: np.ndarray
    proposals: list[evidence.Proposal]

    @cached_property
    def terms(self):
        return np.array([proposal.terms() for proposal in self.proposals])

    @cached_property
    def is_true(self):
        return np.array([len(proposal.pieces) == self.truth for proposal in self.proposals])

    def highest_bar(self):
        """The largest constant of the split bar at which the table would be split."""
        at_one, rise = evidence.bars(self.points, 1, 0)
        return (max((p.evidence for p in self.proposals), default=0) - rise) / (at_one - rise)

    def is_right(self, split_bars, finer_bar):
        bars = evidence.bars(self.points, split_bars[self.wide], finer_bar)
        return evidence.rank(self.proposals, *bars)[0].count == self.truth


def cases(tables):
    for group, _, table, truth in tables:
        rng = np.random.default_rng(0)
        rows = samples.standard_form(table, 4, 2000, rng)
        tame = spikes.without_wild_rows(rows.points)
        if len(tame) < samples.FEW_ROWS:
            continue
        points, bulk = spikes.denoise(tame) or (samples.spread_ties(rows, rng), None)
        yield Case(group, truth, bool(bulk), points, evidence.propose(points)[0])


def loss(weights, some):
    """The mean of minus the log probability of the true count, where that was proposed."""
    chances = [softmax(np.log(10) * c.terms @ weights) @ c.is_true for c in some if c.is_true.any()]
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
    evidence.WEIGHTS = tuple(fit.x.round(2).tolist())
    bars = [
        np.quantile([c.highest_bar() for c in fitted if (c.truth, c.wide) == (1, wide)], 1 - level)
        for wide, level in enumerate(LEVELS)
    ]
    finer = max(np.arange(25, 50) / 5, key=lambda bar: sum(c.is_right(bars, bar) for c in fitted))
    print(f"WEIGHTS = {evidence.WEIGHTS}, with loss {fit.fun:.4f}")
    print(f"TALL_BAR, WIDE_BAR, FINER_BAR = {bars[0]:.1f}, {bars[1]:.1f}, {finer}")
    everything += [case for path in args.held_out for case in cases(labelled(path.name, path))]
    for group in dict.fromkeys(case.group for case in everything):
        right = [c.is_right(bars, finer) for c in everything if c.group == group]
        role = "fitted" if any(case.group == group for case in fitted) else "held out"
        print(f"{group} ({role}): {sum(right)} of {len(right)}")


if __name__ == "__main__":
    main()
