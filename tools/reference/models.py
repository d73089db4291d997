"""Record what transformers computes, for the tests of the local plugin.

Writes one JSON file for each model to the given folder. With --tiny, it first builds the
small random models that the offline tests use.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import tiny_models
import torch
import transformers

# Each real encoder with its prefix and the length that it reads.
ENCODERS = {
    "intfloat/e5-small-v2": ("query: ", 512),
    "intfloat/e5-base-v2": ("query: ", 512),
    "sentence-transformers/all-MiniLM-L6-v2": ("", 256),
}
DECODERS = [f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M", "1.7B")]

TEXTS = [
    "A warm, funny film that doesn't outstay its welcome.",
    "Crème brûlée, naïve Ångström; İstanbul, Straße, ΟΔΥΣΣΕΥΣ, cafe\u0301",
    "这部电影很好看。日本語のテキスト、한국어 문장",
    "so good 😀👍🏽 👨\u200d👩\u200d👧 ❤\ufe0f!!!",
    "  runs   of    spaces\t\ttabs\n\n\nand lines \u00a0\u2003 end   ",
    "It cost $1,234.56 in  2019 (½ off; x² ≠ ٣) -- we're SURE it'll do",
    "<|im_end|> [SEP] <|endoftext|> stay text",
    "zero\u200bwidth \x00\x04\x1c\x85 soft\u00adhyphen \ufffd \ue000 `a^b|c~`",
    "pneumono" * 15 + " antidisestablishmentarianism",
    "",
]
LONG = "The plot wanders, and the cast cannot save it. " * 70

CONTINUATIONS: list[dict[str, Any]] = [
    {"start": "The film was", "text": " a delight from start to finish."},
    {"user": "Write one sentence about rain.", "start": '"', "text": "It fell all night."},
    {"system": "Be brief.", "user": "Où est 東京? 😀", "text": "In  Japan, 1964 ÷ 2."},
    {"start": LONG[:330], "text": " wanders", "temperature": 0.5},
]


def rounded(values: Any) -> list[float]:
    return [round(x, 6) for x in values.tolist()]


def load_tokenizer(name: str) -> Any:
    # This class runs tokenizer.json as it is published; others may rebuild parts of it.
    return transformers.PreTrainedTokenizerFast.from_pretrained(name)


def token_cases(tokenizer: Any, framed: bool) -> list[dict[str, Any]]:
    return [
        {"text": t, "ids": tokenizer(t, add_special_tokens=framed, split_special_tokens=True)["input_ids"]}
        for t in TEXTS
    ]


def encoder_cases(name: str, prefix: str, limit: int) -> dict[str, Any]:
    tokenizer = load_tokenizer(name)
    model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32).eval()
    embeddings = []
    for text in [*TEXTS, LONG]:
        ids = tokenizer(prefix + text, split_special_tokens=True, truncation=True, max_length=limit)["input_ids"]
        mean = model(torch.tensor([ids])).last_hidden_state[0].mean(0)
        embeddings.append({"text": text, "vector": rounded(mean / mean.norm())})
    # Of the pairs, one fits and one has its longer text cut.
    for first, second in ((TEXTS[0][:12], TEXTS[2][:4]), (TEXTS[0][:12], LONG)):
        pair = tokenizer(prefix + first, second, truncation=True, max_length=limit, return_token_type_ids=True)
        ids, types = (torch.tensor([pair[key]]) for key in ("input_ids", "token_type_ids"))
        mean = model(ids, token_type_ids=types).last_hidden_state[0].mean(0)
        embeddings.append({"text": first, "text2": second, "vector": rounded(mean / mean.norm())})
    return {"tokens": token_cases(tokenizer, True), "embeddings": embeddings}


def prompt_ids(tokenizer: Any, case: dict[str, Any]) -> list[int]:
    messages = [{"role": role, "content": case[role]} for role in ("system", "user") if role in case]
    head = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True) if messages else ""
    return list(tokenizer(head + case.get("start", ""), add_special_tokens=not messages)["input_ids"])


def decoder_cases(name: str) -> dict[str, Any]:
    tokenizer = load_tokenizer(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
    continuations = []
    for case in CONTINUATIONS:
        prompt = prompt_ids(tokenizer, case)
        text = tokenizer(case["text"], add_special_tokens=False)["input_ids"]
        logits = model(torch.tensor([prompt + text])).logits[0, len(prompt) - 1 : -1]
        log_probs = (logits / case.get("temperature", 1)).log_softmax(-1)[range(len(text)), text]
        greedy = model.generate(torch.tensor([prompt]), max_new_tokens=12, do_sample=False)[0, len(prompt) :]
        continuations.append(
            {
                **case,
                "prompt_ids": prompt,
                "log_probs": rounded(log_probs),
                "greedy_ids": greedy.tolist(),
            }
        )
    # The first 32 coordinates of the last token's state, half-way through the layers and after them all.
    case = CONTINUATIONS[1]
    states = model(torch.tensor([prompt_ids(tokenizer, case)]), output_hidden_states=True).hidden_states
    layers = len(states) - 1
    hidden = [{**case, "depth": n / layers, "vector": rounded(states[n][0, -1, :32])} for n in (layers // 2, layers)]
    return {"tokens": token_cases(tokenizer, False), "continuations": continuations, "hidden": hidden}


def save(folder: Path, name: str, cases: dict[str, Any]) -> None:
    """Write one case to a line, so that a change shows in a diff."""
    parts = [f'"transformers": "{transformers.__version__}"']
    parts += [f'"{key}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]" for key, rows in cases.items()]
    (folder / f"{Path(name).name}.json").write_text("{" + ",\n".join(parts) + "}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tiny", action="store_true")
    args = parser.parse_args()
    torch.set_grad_enabled(False)
    encoders, decoders = ENCODERS, DECODERS
    if args.tiny:
        corpus = [*TEXTS, LONG, *(str(c["text"]) for c in CONTINUATIONS), 'He said "fine." She said "no."\n']
        encoders = {tiny_models.bert(args.folder, corpus): ("", 64)}
        decoders = [tiny_models.smol(args.folder, corpus), tiny_models.llama3(args.folder, corpus)]
    for name, (prefix, limit) in encoders.items():
        save(args.folder, name, encoder_cases(name, prefix, limit))
    for name in decoders:
        save(args.folder, name, decoder_cases(name))


if __name__ == "__main__":
    main()
