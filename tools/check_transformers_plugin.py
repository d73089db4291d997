"""Check the transformers plugin against the recorded references, and its batches against single requests.

It uses the tiny models, and so needs no download. `make verify` runs it.
"""

import base64
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from langkern import Continuation, Generation, Item, Prompt, Sampling
from langkern.transformers_plugin.embedder import Encoder
from langkern.transformers_plugin.language_model import LanguageModel

TESTDATA = Path(__file__).parent.parent / "plugins/local/testdata"


def load(component: Any) -> Any:
    component.vars = {}
    component.load()
    return component


def check_vectors(name: str, folder: Path, cases: list[dict[str, Any]]) -> None:
    singles = [case for case in cases if "text2" not in case]
    embeddings = load(Encoder(str(folder))).embed([Item(case["text"]) for case in singles])
    lowest = min(np.dot(got.vector, want["vector"]) for got, want in zip(embeddings, singles, strict=True))
    assert lowest > 0.99999, f"{name}: the lowest cosine is {lowest}"


def check_embedders(scratch: Path) -> None:
    for name in ("tiny-bert", "tiny-roberta", "tiny-xlm-roberta", "tiny-mpnet", "tiny-modernbert"):
        check_vectors(name, TESTDATA / name, json.loads((TESTDATA / f"{name}.json").read_text())["embeddings"])
    for i, case in enumerate(json.loads((TESTDATA / "settings.json").read_text())["cases"]):
        folder = shutil.copytree(TESTDATA / case["base"], scratch / str(i))
        for file, content in case["files"].items():
            (folder / file).parent.mkdir(exist_ok=True)
            (folder / file).write_bytes(base64.b64decode(content))
        if "embeddings" in case:
            check_vectors(case["name"], folder, case["embeddings"])

    roberta = load(Encoder(str(TESTDATA / "tiny-roberta"), max_tokens=512))
    long, russian = roberta.embed([Item("the plot " * 500), Item("Посылка не пришла")])
    assert (long.tokens, long.truncated, long.unreadable) == (148, True, False), long
    assert russian.unreadable, russian


def check_language_model(name: str) -> None:
    model = load(LanguageModel(str(TESTDATA / name)))
    cases = json.loads((TESTDATA / f"{name}.json").read_text())["continuations"]
    prompts = [Prompt(case.get("system", ""), case.get("user", ""), case.get("start", "")) for case in cases]
    scores = model.score(
        [Continuation(p, case["text"], case.get("temperature", 1)) for p, case in zip(prompts, cases, strict=True)]
    )
    for score, case in zip(scores, cases, strict=True):
        np.testing.assert_allclose(score.log_probs, case["log_probs"], atol=1e-3, err_msg=name)

    samplings = [Sampling(0, max_tokens=12), Sampling(1, max_tokens=9, stop=("e",)), Sampling(2, 30, 0.9, 5)]
    requests = [Generation(prompt, sampling, seed) for prompt in prompts for sampling in samplings for seed in (1, 2)]
    together = model.generate(requests)
    assert together == [model.generate([request])[0] for request in requests], f"{name}: a batch changes a reply"
    assert together[0].text == model.tokenizer.decode(cases[0]["greedy_ids"]), f"{name}: {together[0]}"
    assert together[2].text != together[3].text, f"{name}: two seeds give one reply"
    assert model.generate([Generation(Prompt(start="a b " * 600), samplings[0], 1)])[0].finish == "refused"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        check_embedders(Path(scratch))
    for name in ("tiny-llama3", "tiny-qwen2", "tiny-qwen3"):
        check_language_model(name)
    print("The transformers plugin agrees with the references.")


if __name__ == "__main__":
    main()
