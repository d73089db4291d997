"""Record what transformers and sentence-transformers compute, for the tests of the local plugin.

It writes one JSON file for each published model to the given folder. With --tiny, it writes the
files for the small random models that the offline tests use, and builds any that the folder lacks.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import tiny_models
import torch
import transformers
from sentence_transformers import SentenceTransformer

# This gives each published encoder's prefix.
ENCODERS = {
    "intfloat/e5-small-v2": "query: ",
    "intfloat/e5-base-v2": "query: ",
    "sentence-transformers/all-MiniLM-L6-v2": "",
    "sentence-transformers/all-mpnet-base-v2": "",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "",
    "sentence-transformers/LaBSE": "",
    "FacebookAI/roberta-base": "",
    "FacebookAI/xlm-roberta-base": "",
    "answerdotai/ModernBERT-base": "",
}
DECODERS = [f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M", "1.7B")]

# Between them, these texts take every branch of the tokenizers.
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
# With those above, these make twelve scripts.
MORE_SCRIPTS = [
    "Посылка до сих пор не пришла. Η ταινία ήταν υπέροχη.",
    "لم يصل الطرد بعد. החבילה עדיין לא הגיעה",
    "पार्सल अभी तक नहीं आया। பார்சல் இன்னும் வரவில்லை",
    "พัสดุยังไม่มาถึง ｶﾞｰﾄﾞ ﬁnal",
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


def token_cases(tokenizer: Any) -> list[dict[str, Any]]:
    cases = []
    for text in TEXTS:
        encoded = tokenizer(text, add_special_tokens=False, split_special_tokens=True)
        cases.append({"text": text, "ids": encoded["input_ids"]})
    return cases


def load_embedder(name: str) -> Any:
    """Load a model so that the name of a special token in a text is plain text, as it is in langkern."""
    model = SentenceTransformer(name, device="cpu", model_kwargs={"dtype": torch.float32})
    model.tokenizer.split_special_tokens = True
    if model.tokenizer.pad_token is None:
        model.tokenizer.pad_token_id = 0
    return model


def embed(model: Any, *texts: str) -> list[float]:
    """Return the vector of a text or a pair, scaled to length 1."""
    features = model.tokenizer(*texts, truncation=True, return_tensors="pt", return_token_type_ids=len(texts) > 1)
    vector = model(dict(features))["sentence_embedding"][0]
    return rounded(vector / vector.norm())


def encoder_cases(name: str, prefix: str) -> dict[str, Any]:
    model = load_embedder(name).eval()
    # The last text is past the model's limit. ModernBERT's is so long that it would take minutes.
    model.max_seq_length = min(model.max_seq_length, 512)
    texts = [*TEXTS, *MORE_SCRIPTS, LONG]
    vectors = model.encode(texts, prompt=prefix, normalize_embeddings=True, batch_size=1)
    embeddings = [{"text": text, "vector": rounded(vector)} for text, vector in zip(texts, vectors, strict=True)]

    # The first pair fits, and the second has its longer text truncated.
    first = TEXTS[0][:12]
    for second in (TEXTS[2][:4], LONG):
        embeddings.append({"text": first, "text2": second, "vector": embed(model, prefix + first, second)})

    tokens = [{"text": text, "ids": model.tokenizer(text, truncation=True)["input_ids"]} for text in texts]
    return {"tokens": tokens, "embeddings": embeddings}


def prompt_ids(tokenizer: Any, case: dict[str, Any]) -> list[int]:
    messages = [{"role": role, "content": case[role]} for role in ("system", "user") if role in case]
    start = case.get("start", "")
    if not messages:
        return list(tokenizer(start, add_special_tokens=True)["input_ids"])
    # The template writes the special tokens itself.
    chat = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True, enable_thinking=False)
    return list(tokenizer(chat + start, add_special_tokens=False)["input_ids"])


def continuation_case(tokenizer: Any, model: Any, case: dict[str, Any]) -> dict[str, Any]:
    """Add the log-probabilities of the case's text, and the greedy reply to its prompt."""
    prompt = prompt_ids(tokenizer, case)
    text = tokenizer(case["text"], add_special_tokens=False)["input_ids"]
    # Each token is predicted at the position before it.
    logits = model(torch.tensor([prompt + text])).logits[0, len(prompt) - 1 : -1]
    log_probs = (logits / case.get("temperature", 1)).log_softmax(-1)
    greedy = model.generate(torch.tensor([prompt]), max_new_tokens=12, do_sample=False)
    return {
        **case,
        "prompt_ids": prompt,
        "log_probs": rounded(log_probs[range(len(text)), text]),
        "greedy_ids": greedy[0, len(prompt) :].tolist(),
    }


def hidden_cases(tokenizer: Any, model: Any, case: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the first 32 coordinates of the last token's state, after half of the layers and after them all."""
    batch = torch.tensor([prompt_ids(tokenizer, case)])
    states = model(batch, output_hidden_states=True).hidden_states
    layers = len(states) - 1  # the first entry is the embeddings
    return [{**case, "depth": n / layers, "vector": rounded(states[n][0, -1, :32])} for n in (layers // 2, layers)]


def decoder_cases(name: str) -> dict[str, Any]:
    tokenizer = load_tokenizer(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
    return {
        "tokens": token_cases(tokenizer),
        "continuations": [continuation_case(tokenizer, model, case) for case in CONTINUATIONS],
        "hidden": hidden_cases(tokenizer, model, CONTINUATIONS[1]),
    }


def save(folder: Path, name: str, cases: dict[str, Any]) -> None:
    """Write one case on each line, so that a change shows in a diff."""
    parts = [f'"transformers": "{transformers.__version__}"']
    for key, rows in cases.items():
        lines = ",\n".join(map(json.dumps, rows))
        parts.append(f'"{key}": [\n{lines}\n]')
    (folder / f"{Path(name).name}.json").write_text("{" + ",\n".join(parts) + "}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tiny", action="store_true")
    parser.add_argument("--only", default="", help="leave out the models whose names lack this text")
    args = parser.parse_args()
    torch.set_grad_enabled(False)

    encoders = ENCODERS
    decoders = DECODERS
    if args.tiny:
        corpus = [*TEXTS, LONG, *(str(c["text"]) for c in CONTINUATIONS), 'He said "fine." She said "no."\n']
        for name, build in (tiny_models.ENCODERS | tiny_models.DECODERS).items():
            if not (args.folder / name).exists():
                build(args.folder / name, corpus)
        encoders = {str(args.folder / name): "" for name in tiny_models.ENCODERS}
        decoders = [str(args.folder / name) for name in tiny_models.DECODERS]
    for name, prefix in encoders.items():
        if args.only in name:
            save(args.folder, name, encoder_cases(name, prefix))
    for name in decoders:
        if args.only in name:
            save(args.folder, name, decoder_cases(name))


if __name__ == "__main__":
    main()
