"""The embedder. sentence-transformers reads the model's pooling, dense layers, prompt and length."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from langkern import Embedder, Embedding, Item, Revision
from langkern.transformers_plugin.pretrained import Pretrained, batches
from langkern.transformers_plugin.readable import Vocabulary

BATCH_TOKENS = 8192
E5_NAME = re.compile(r"(^|[/\\-])e5-(small|base|large)", re.IGNORECASE)


@functools.cache
def load_sentence_model(name: str, revision: str, device: str, dtype: Any) -> Any:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name, revision=revision, device=device, model_kwargs={"dtype": dtype})
    if hasattr(model[0].model, "decoder") and model[0].model.config.is_encoder_decoder:
        model[0].model = model[0].model.get_encoder()
    model.tokenizer.padding_side = "right"
    if model.tokenizer.pad_token is None:
        model.tokenizer.pad_token_id = 0
    return model.eval().requires_grad_(False)


@dataclass
class Encoder(Pretrained, Embedder):
    """The pooled last states of a model in transformers."""

    prefix: str = field(
        default="auto", metadata={"description": "Put before each text; auto is the model's prompt, or e5's 'query: '"}
    )
    pooling: Literal["auto", "mean", "cls", "last"] = field(
        default="auto", metadata={"description": "auto follows the model's modules; the others replace them"}
    )
    normalize: bool = True
    max_tokens: int = field(default=0, metadata={"minimum": 0, "description": "0 is the model's own limit"})

    def traits(self) -> dict[str, Any]:
        return {"batch": self.batch, "reads": "either"}

    def load(self) -> Revision:
        revision = super().load()
        return replace(revision, pin=revision.pin | {"prefix": self.prefix, "max_tokens": self.max_tokens})

    def load_network(self, device: str, dtype: Any) -> None:
        from sentence_transformers.sentence_transformer.modules import Normalize, Pooling

        model = self.sentence_model = load_sentence_model(self.model, self.revision, device, dtype)
        self.tokenizer, self.network = model.tokenizer, model[0].model
        self.vocabulary = Vocabulary(self.tokenizer)
        self.is_decoder = any(getattr(layer, "is_causal", False) for layer in self.network.modules())
        self.reads_messages = "message" in model[0].modality_config

        # At the end, the option normalize takes the place of that module.
        self.stages = list(model)[:-1] if isinstance(model[-1], Normalize) else list(model)
        if self.pooling != "auto":
            mode: Any = "lasttoken" if self.pooling == "last" else self.pooling
            self.stages = [model[0], Pooling(model[0].get_embedding_dimension(), mode)]
        if self.prefix == "auto":
            own = model.prompts.get(model.default_prompt_name)
            self.prefix = own or ("query: " if E5_NAME.search(self.model) else "")
        self.max_tokens = min(self.max_tokens or model.max_seq_length, self.positions())

    def positions(self) -> int:
        """Return how many tokens the network can read. RoBERTa's kind keeps its first positions for padding."""
        table = getattr(getattr(self.network, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        unused = 0 if padding is None else padding + 1
        return int(getattr(self.network.config, "max_position_embeddings", 1 << 20) - unused)

    def embed(self, items: Sequence[Item]) -> Sequence[Embedding]:
        rows = [self.tokenize(item, self.max_tokens) for item in items]
        results: dict[int, Embedding] = {}
        for indices in batches([len(row["input_ids"]) for row in rows], BATCH_TOKENS):
            vectors = self.vectors([rows[i] for i in indices])
            for i, vector in zip(indices, vectors, strict=True):
                tokens = len(rows[i]["input_ids"])
                # Only a text that fills the limit needs tokenizing again, to see whether it was longer.
                truncated = tokens == self.max_tokens and len(self.tokenize(items[i], tokens + 1)["input_ids"]) > tokens
                results[i] = Embedding(vector, tokens, truncated, self.is_unreadable(items[i]))
        return [results[i] for i in range(len(items))]

    def tokenize(self, item: Item, limit: int) -> dict[str, list[int]]:
        if self.reads_messages:
            if item.text2:
                raise ValueError("the model reads one text as a message, so it cannot read a pair together")
            cut = {"text": {"max_length": limit}}
            features = self.sentence_model.preprocess([item.text], prompt=self.prefix, processing_kwargs=cut)
            return {"input_ids": features["input_ids"][0].tolist()}
        texts = (self.prefix + item.text, item.text2 or None)
        encoded = self.tokenizer(*texts, truncation=True, max_length=limit, split_special_tokens=True)
        # A decoder may add no special tokens to an empty text.
        return {name: ids or [0] for name, ids in encoded.items() if name != "attention_mask"}

    def vectors(self, rows: list[dict[str, list[int]]]) -> Any:
        features = dict(self.tokenizer.pad(rows, return_tensors="pt", verbose=False).to(self.network.device))
        if self.prefix:
            features["prompt_length"] = self.prompt_tokens()
        for stage in self.stages:
            features = stage(features)
        vectors = features["sentence_embedding"].float()
        if self.pooling == "auto":
            vectors = vectors[:, : self.sentence_model.truncate_dim]
        if self.normalize:
            vectors = self.torch.nn.functional.normalize(vectors)
        return vectors.cpu().numpy()

    def prompt_tokens(self) -> int:
        """Count the prefix's tokens, with any special ones before it. A model may leave those out of its pooling."""
        ids = self.tokenizer(self.prefix)["input_ids"]
        return len(ids) - (ids[-1] in self.tokenizer.all_special_ids)

    def is_unreadable(self, item: Item) -> bool:
        # A decoder's vocabulary says little here, since large ones read many scripts by bytes.
        if self.is_decoder:
            return False
        return any(self.vocabulary.mostly_unknown(text, self.max_tokens) for text in (item.text, item.text2))
