"""Time judging 120 rows of AG News with two language models, beside CTranslate2.

To judge a row, each side reads a question that holds it, and finds the likeliest first token of the answer.

Usage: judging.py LANGKERN_EXECUTABLE, with LANGKERN_DATA set.
"""

import sys

import ct2
from news import DESCRIPTION, LABELS, pool_path, read_rows
from timing import ROUNDS, compare, time_lines, timed

ROWS = 120
# A judge reads only so many characters of a text.
MAX_CHARS = 400
START = "Label:"


def compare_judging(langkern: str, name: str, questions: list[str], rounds: int) -> None:
    peer = ct2.Peer(name)
    chats = [[{"role": "user", "content": question}] for question in questions]
    prompts = [peer.tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False) for chat in chats]
    prompts = [prompt + START for prompt in prompts]
    generate = peer.tune(prompts[:8], batch_sizes=(1, 4), max_length=1)
    answers: dict[str, list[str]] = {}

    def time_langkern() -> float:
        flags = ["--set=precision=w8a8", "--chat", "--start", START, "--max-tokens=1", "--temperature=0"]
        seconds, replies = time_lines([langkern, "generate", "--model", name, *flags], questions)
        answers["ours"] = [reply["text"] for reply in replies]
        return seconds

    def time_peer() -> float:
        seconds, replies = timed(lambda: generate(prompts))
        answers["peer"] = peer.tokenizer.batch_decode(replies)
        return seconds

    compare(f"Judge {len(questions)} rows, {name}", "s", {"w8a8": time_langkern}, {ct2.LABEL: time_peer}, rounds)
    same = sum(ours == theirs for ours, theirs in zip(answers["ours"], answers["peer"], strict=True))
    print(f"  the same token for {same} rows")


def main(langkern: str) -> None:
    head = f"{DESCRIPTION} The labels are: {', '.join(LABELS)}."
    # langkern reads a question from each line, so a text must have no line break.
    texts = [" ".join(row["text"].split()) for row in read_rows(pool_path())[:ROWS]]
    questions = [f'{head} Text: "{text[:MAX_CHARS]}"' for text in texts]
    compare_judging(langkern, "HuggingFaceTB/SmolLM2-360M-Instruct", questions, ROUNDS)
    # A round with this model takes minutes.
    compare_judging(langkern, "HuggingFaceTB/SmolLM2-1.7B-Instruct", questions, rounds=1)


if __name__ == "__main__":
    main(sys.argv[1])
