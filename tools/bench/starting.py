"""Time a newcomer's first commands beside the last release: the quickstart, the same again, and one prediction.

Usage: starting.py LANGKERN_EXECUTABLE RELEASE_EXECUTABLE
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from memory import monitor
from timing import compare


class Newcomer:
    """Runs one executable's commands. Each method returns the seconds that its command takes."""

    def __init__(self, langkern: str, folder: Path) -> None:
        self.langkern = langkern
        self.folder = folder
        self.text = folder / "text.csv"
        self.text.write_text("text\nA fine film.\n")
        # The first run downloads the models, and leaves a cache and a classifier for the later commands.
        self.cache = self.new_folder()
        self.model = self.new_folder()
        first = monitor(langkern, "run", "quickstart", "--out", self.model, cache=self.cache, interval=0.5)
        self.peak_bytes = max(first.memory)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def quickstart(self, *prefix: str, cached: bool = False) -> float:
        command = [*prefix, self.langkern, "run", "quickstart", "--out", str(self.new_folder())]
        return monitor(*command, cache=self.cache if cached else None, interval=None).seconds

    def predict(self) -> float:
        return monitor(self.langkern, "predict", self.model, self.text, interval=None).seconds


def main(langkern: str, release: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ours = Newcomer(langkern, Path(scratch))
        earlier = Newcomer(release, Path(scratch))

        one_core = partial(ours.quickstart, "taskset", "--cpu-list", str(min(os.sched_getaffinity(0))))
        compare(
            "The quickstart", "s", {"langkern": ours.quickstart}, {"release": earlier.quickstart, "1 core": one_core}
        )
        print(f"  {ours.peak_bytes / 1e9:.2f} GB at most, and {earlier.peak_bytes / 1e9:.2f} GB in the release")

        again = {"langkern": partial(ours.quickstart, cached=True)}
        compare("The same from cached replies", "s", again, {"release": partial(earlier.quickstart, cached=True)})
        compare("Predict one text", "s", {"langkern": ours.predict}, {"release": earlier.predict}, rounds=11)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
