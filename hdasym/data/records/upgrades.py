"""Bringing the results of earlier releases up to date when they are loaded."""

from typing import Any


def add_runnable(fields: dict[str, Any]) -> dict[str, Any]:
    """Advice with `runnable`, which release 0.1.0 did not write, ranked from its other forecasts.

    The paired comparisons were not stored, so a method counts as worse than the best only if
    their intervals do not overlap.
    """
    if fields.get("runnable") or not fields.get("restarted"):
        return fields
    without_starts = (r for r in fields["advice"] if r["algorithm"] not in ("lloyd", "hartigan"))
    rows = [*fields["restarted"], *without_starts]
    rows.sort(key=lambda row: (row["outlook"] != "works", row["predicted_error"]))
    ranked = [row | {"worse_than_best": row["lower"] > rows[0]["upper"]} for row in rows]
    return fields | {"runnable": ranked}
