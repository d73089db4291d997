"""Read traces with pyarrow, and recompute the acceptance rule from each row's other columns."""

import math
import sys
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

ADDED = ("log_q_backward", "log_p_label", "log_prior_ratio")
SUBTRACTED = ("log_q_forward", "log_p_parent")


def log_accept(row: dict[str, Any]) -> float:
    terms = sum(row[name] or 0.0 for name in ADDED) - sum(row[name] or 0.0 for name in SUBTRACTED)
    return float(math.log(row["alpha_new"]) - math.log(row["alpha_parent"]) + terms)


def check(path: Path) -> int:
    """Return the number of rows that the rule decided."""
    rows = pq.read_table(path).to_pylist()
    decided = 0
    for number, row in enumerate(rows):
        recorded = row["log_accept"]
        if row["reason"] in ("accepted", "rejected"):
            decided += 1
            if not math.isclose(recorded, log_accept(row), abs_tol=1e-9):
                sys.exit(f"{path}: row {number}: log_accept is {recorded}, not {log_accept(row)}")
        if row["accepted"] != (recorded is not None and row["u"] < math.exp(min(0.0, recorded))):
            sys.exit(f"{path}: row {number}: accepted does not follow from u and log_accept")
    rule = pq.read_metadata(path).metadata[b"chain.accept"].decode()
    print(f"{path}: {len(rows)} rows; {decided} decided by {rule}, and recomputed")
    return decided


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: check_trace.py RESULT_DIR...")
    for folder in sys.argv[1:]:
        if not sum(check(path) for path in sorted(Path(folder).glob("runs/*/trace.parquet"))):
            sys.exit(f"{folder}: the rule decided no row, so there was nothing to check")
