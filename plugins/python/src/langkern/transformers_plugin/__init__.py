"""A plugin that serves models through transformers, on a GPU where there is one.

pretrained.py has what its two components share. The language model is in language_model.py, with
its sampling in sampling.py, and the embedder is in embedder.py.
"""

import importlib.metadata

from langkern import serve
from langkern.transformers_plugin.embedder import Encoder
from langkern.transformers_plugin.language_model import LanguageModel


def main() -> None:
    serve(LanguageModel, Encoder, version=importlib.metadata.version("langkern"))
