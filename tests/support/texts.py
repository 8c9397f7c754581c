"""Seeded texts with known similarities."""

import json
import random

ALPHABETS = {
    "en": "abcdefghijklmnopqrstuvwxyz",
    "ru": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "ko": "".join(map(chr, range(0xAC00, 0xAC00 + 2000))),
    "zh": "".join(map(chr, range(0x4E00, 0x4E00 + 5000))),
}


def words(rng, count, language="en"):
    """`count` random tokens; two calls share no shingle."""
    length = {"zh": 1, "ko": 3}.get(language, 7)
    return ["".join(rng.choices(ALPHABETS[language], k=length)) for _ in range(count)]


def article(rng, count=200, language="en"):
    return ("" if language == "zh" else " ").join(words(rng, count, language))


def pair_sharing(rng, shared, own, language="en"):
    """Two texts with `shared` word:5 shingles in common and `own` more each."""
    common = words(rng, shared + 4, language)
    gap = "" if language == "zh" else " "
    return tuple(gap.join(common + words(rng, own, language)) for _ in range(2))


def corpus(count, seed=0, length=120):
    """Articles, a third of them edited copies of earlier ones, copies of copies included."""
    rng, texts = random.Random(seed), []
    for _ in range(count):
        if texts and rng.random() < 1 / 3:
            tokens = rng.choice(texts).split()
            for _ in range(rng.randrange(6)):
                tokens[rng.randrange(len(tokens))] = words(rng, 1)[0]
            texts.append(" ".join(tokens))
        else:
            texts.append(article(rng, rng.randint(length // 2, length * 2)))
    return texts


def write_jsonl(path, rows):
    """Write dicts as they are, and strings as {"id": "d0", "text": ...}."""
    rows = (r if isinstance(r, dict) else {"id": f"d{n}", "text": r} for n, r in enumerate(rows))
    path.write_text("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in rows), "utf-8")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
