"""Tells whether a model can read a text, by the rule that the plugin local has."""

import functools
import unicodedata
from collections import Counter
from typing import Any

# A script counts as covered if it has this many tokens, or this share of a small vocabulary.
MIN_SCRIPT_TOKENS = 500
MIN_HAN_TOKENS = 1000
MIN_SCRIPT_SHARE = 0.05


def script_of(letter: str) -> str:
    """Return the first word of a letter's name in Unicode, such as CYRILLIC. Japanese kana count as one script."""
    name = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "").partition(" ")[0]
    return "KANA" if name.startswith(("HIRAGANA", "KATAKANA")) else name


class Vocabulary:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer

    @functools.cached_property
    def covered_scripts(self) -> set[str]:
        pieces = self.tokenizer.batch_decode([[i] for i in range(len(self.tokenizer))])
        last_letters = (next(filter(str.isalpha, reversed(piece)), "a") for piece in pieces)
        counts = Counter(map(script_of, last_letters))
        return {
            name
            for name, count in counts.items()
            if count >= min(MIN_HAN_TOKENS if name == "CJK" else MIN_SCRIPT_TOKENS, MIN_SCRIPT_SHARE * len(pieces))
        }

    def is_covered(self, letter: str) -> bool:
        name = script_of(letter)
        return name == "LATIN" or name in self.covered_scripts

    def mostly_unknown(self, text: str, limit: int) -> bool:
        """Report whether over half of a text's characters are in unknown tokens, or in a script that is not covered."""
        if text.isascii():
            return False
        encoded = self.tokenizer(text, truncation=True, max_length=limit, return_offsets_mapping=True)
        is_known: dict[int, bool] = {}
        for token, (start, end) in zip(encoded["input_ids"], encoded["offset_mapping"], strict=True):
            for i in range(start, end):
                if token == self.tokenizer.unk_token_id:
                    is_known[i] = False
                elif text[i].isalpha():
                    is_known[i] = self.is_covered(text[i])
        return 2 * sum(is_known.values()) < len(is_known)
