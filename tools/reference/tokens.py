"""Record a checksum of the IDs that the tokenizers library gives to every text of the suite.

Give it the folder of the local plugin's test data, and set LANGKERN_DATA. It writes suite-tokens.json.
"""

import csv
import hashlib
import json
import os
import sys
from pathlib import Path

import models
import tiny_models
from tokenizers import Tokenizer


def suite_texts() -> list[str]:
    texts = []
    for path in sorted(Path(os.environ["LANGKERN_DATA"]).glob("suite/*/*.csv")):
        with path.open(newline="", encoding="utf-8") as file:
            # Go's CSV reader does the same to a line break inside a field.
            texts += [row["text"].replace("\r\n", "\n") for row in csv.DictReader(file)]
    return texts


def checksum(tokenizer: Tokenizer, texts: list[str]) -> str:
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    encodings = tokenizer.encode_batch(texts, add_special_tokens=False)
    lines = "".join(f"[{' '.join(map(str, encoding.ids))}]\n" for encoding in encodings)
    return hashlib.sha256(lines.encode()).hexdigest()


def main() -> None:
    folder = Path(sys.argv[1])
    texts = suite_texts()
    sums = {}
    for name in tiny_models.ENCODERS | tiny_models.DECODERS:
        sums[name] = checksum(Tokenizer.from_file(str(folder / name / "tokenizer.json")), texts)
    for name in [*models.ENCODERS, models.DECODERS[0]]:
        sums[name] = checksum(Tokenizer.from_pretrained(name), texts)
    (folder / "suite-tokens.json").write_text(json.dumps(sums, indent=1) + "\n")


if __name__ == "__main__":
    main()
