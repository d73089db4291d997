"""Read traces with pyarrow, and recompute the acceptance rule from each row's other columns.

Usage: check_trace.py RESULT_DIR...
"""

import math
import sys
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

ADDED = ("log_q_backward", "log_p_label", "log_prior_ratio")
SUBTRACTED = ("log_q_forward", "log_p_parent")


def log_accept(row: dict[str, Any]) -> float:
    """Return the logarithm of the acceptance ratio. A term that the rule does not use is null, and counts as 0."""
    added = sum(row[name] or 0.0 for name in ADDED)
    subtracted = sum(row[name] or 0.0 for name in SUBTRACTED)
    log_alpha_ratio = math.log(row["alpha_new"]) - math.log(row["alpha_parent"])
    return float(log_alpha_ratio + (added - subtracted))


def should_accept(row: dict[str, Any]) -> bool:
    """Report whether the row's uniform draw u is below its probability of acceptance."""
    if row["log_accept"] is None:
        return False
    return bool(row["u"] < math.exp(min(0.0, row["log_accept"])))


def check(path: Path) -> int:
    """Check one trace, and return the number of rows that the rule decided."""
    rows = pq.read_table(path).to_pylist()
    decided = 0
    for number, row in enumerate(rows):
        if row["reason"] in ("accepted", "rejected"):
            decided += 1
            recorded = row["log_accept"]
            recomputed = log_accept(row)
            if not math.isclose(recorded, recomputed, abs_tol=1e-9):
                sys.exit(f"{path}: row {number}: log_accept is {recorded}, not {recomputed}")
        if row["accepted"] != should_accept(row):
            sys.exit(f"{path}: row {number}: accepted does not follow from u and log_accept")

    rule = pq.read_metadata(path).metadata[b"chain.accept"].decode()
    print(f"{path}: {len(rows)} rows; {decided} decided by {rule}, and recomputed")
    return decided


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit("usage: check_trace.py RESULT_DIR...")
    for folder in sys.argv[1:]:
        decided = 0
        for path in sorted(Path(folder).glob("runs/*/trace.parquet")):
            decided += check(path)
        if decided == 0:
            sys.exit(f"{folder}: the rule decided no row, so there was nothing to check")


if __name__ == "__main__":
    main()
