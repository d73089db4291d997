"""The options and the loading that the language model and the embedder share."""

import functools
import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from langkern import OptionError, Revision
from langkern.components import Component
from langkern.transformers_plugin.pinned import PINNED_COMMITS


@functools.cache
def fingerprint(folder: Path) -> str:
    """Hash the files that a model may be loaded from, by their content. Those of its modules are in subfolders."""
    digest = hashlib.sha256()
    for path in sorted([*folder.glob("*"), *folder.glob("[0-9]_*/*")]):
        if path.is_file() and not path.name.startswith(".") and path.suffix != ".md":
            digest.update(f"{path.relative_to(folder).as_posix()} {path.stat().st_size}\n".encode())
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
    return "files-" + digest.hexdigest()[:32]


def stamp(folder: Path) -> str:
    """Hash the names, sizes and times of a folder's files. That is the ID of its revision."""
    entries = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(folder.iterdir())]
    return "folder-" + hashlib.sha256(repr(entries).encode()).hexdigest()[:16]


def best_device(torch: Any) -> str:
    if torch.cuda.is_available():
        return "cuda"
    if torch.backends.mps.is_available():
        return "mps"
    return "cpu"


def batches(lengths: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Yield the indices of texts of about the same length, so that each padded batch has at most max_tokens."""
    batch: list[int] = []
    for i in sorted(range(len(lengths)), key=lambda i: lengths[i]):
        if batch and (len(batch) + 1) * lengths[i] > max_tokens:
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch


@dataclass
class Pretrained(Component):
    """A model from the hub or from a folder."""

    name = "transformers"
    env = (
        "HF_HOME",
        "HF_HUB_CACHE",
        "XDG_CACHE_HOME",
        "HF_ENDPOINT",
        "HF_TOKEN",
        "HF_HUB_OFFLINE",
        "HF_HUB_DISABLE_XET",
        "HF_HUB_ETAG_TIMEOUT",
        "HF_HUB_DOWNLOAD_TIMEOUT",
    )

    model: str = field(metadata={"$comment": "path", "description": "A name on huggingface.co, or a folder"})
    revision: str = field(default="auto", metadata={"description": "auto is a default model's fixed commit, or main"})
    device: str = field(default="auto", metadata={"description": "auto takes a GPU where there is one"})
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"

    batch: int = field(default=64, metadata={"minimum": 1, "description": "The most texts that are computed together"})

    def load_network(self, device: str, dtype: Any) -> None:
        """Set the attributes tokenizer and network."""
        raise NotImplementedError

    def load(self) -> Revision:
        os.environ.update(self.vars)
        if self.revision == "auto":
            self.revision = PINNED_COMMITS.get(self.model, "main")
        # These imports take seconds, and checking a spec has no use for them.
        import torch
        import transformers

        transformers.utils.logging.disable_progress_bar()
        self.torch: Any = torch
        self.tokenizer: Any
        self.network: Any
        try:
            self.load_network(best_device(torch) if self.device == "auto" else self.device, getattr(torch, self.dtype))
        except (OSError, ValueError) as e:
            raise OptionError("model", str(e)) from e
        return self.loaded_revision()

    def loaded_revision(self) -> Revision:
        arithmetic = f"{self.dtype}/{self.network.device.type}/torch {self.torch.__version__}"
        folder = Path(self.model)
        if folder.is_dir():
            return Revision(stamp(folder), arithmetic, {"revision": self.revision}, fingerprint(folder))
        from transformers.utils import cached_file

        # The hub's cache keeps a commit's files in a folder that is named for it.
        config_path = Path(cached_file(self.model, "config.json", revision=self.revision))
        commit = config_path.parent.name
        return Revision(commit, arithmetic, {"revision": commit})

    def pad(self, rows: Sequence[Sequence[int]], side: Literal["left", "right"]) -> tuple[Any, Any]:
        """Return the rows as one tensor on the network's device, and the mask of its real tokens."""
        width = max(map(len, rows))
        ids = self.torch.full((len(rows), width), self.tokenizer.pad_token_id or 0)
        mask = self.torch.zeros_like(ids)
        for i, row in enumerate(rows):
            real = slice(width - len(row), width) if side == "left" else slice(len(row))
            ids[i, real] = self.torch.tensor(row, dtype=ids.dtype)
            mask[i, real] = 1
        return ids.to(self.network.device), mask.to(self.network.device)
