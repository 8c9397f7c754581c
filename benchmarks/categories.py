"""Quality and training time of the category model on the labelled news sets.

python benchmarks/categories.py quality [--features lda] [--classifier bayes] [--held-out]
python benchmarks/categories.py speed [--repeats 3]
"""

import argparse
import gzip
import json
import time
import warnings
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import twinsift

SETS = ["en-reuters", "ru-rt", "zh-thucnews", "ko-ynat"]
FIGURES = ["accuracy", "top_three_accuracy", "automatic_share", "automatic_precision"]
TIMED_ARTICLES = 5000


def quality(name, arguments):
    model = twinsift.Classifier.train(
        arguments.data / f"{name}.train.jsonl.gz",
        features=arguments.features,
        classifier=arguments.classifier,
    )
    test = arguments.data / f"{name}.test.jsonl.gz"
    figures = model.summary if arguments.held_out else model.evaluate(test)
    return {figure: figures[figure] and round(figures[figure], 4) for figure in FIGURES}


def speed(name, arguments):
    """Both sides start from rows in memory. The test split only makes up the number."""
    rows = []
    for split in ("train", "test"):
        with gzip.open(arguments.data / f"{name}.{split}.jsonl.gz") as lines:
            rows += map(json.loads, lines)
    rows = rows[:TIMED_ARTICLES]
    plain = cpu_seconds(lambda: plain_fit(rows, name[:2] in ("zh", "ko")), arguments.repeats)
    ours = cpu_seconds(lambda: twinsift.Classifier.train(rows), arguments.repeats)
    return {
        "articles": len(rows),
        "scikit_learn_seconds": round(plain, 2),
        "twinsift_seconds": round(ours, 2),
        "ratio": round(ours / plain, 2),
    }


def plain_fit(rows, by_characters):
    """One fit with scikit-learn's defaults, on each article's first category."""
    terms = {"analyzer": "char", "ngram_range": (1, 2)} if by_characters else {}
    vectors = TfidfVectorizer(**terms).fit_transform(f"{r['title']}\n{r['text']}" for r in rows)
    LogisticRegression().fit(vectors, [row["categories"][0] for row in rows])


def cpu_seconds(work, repeats):
    best = float("inf")
    for _ in range(repeats):
        start = time.process_time()
        work()
        best = min(best, time.process_time() - start)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["quality", "speed"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data/categories"))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--features", choices=["tfidf", "lda"])
    parser.add_argument("--classifier", choices=["logistic", "bayes"])
    parser.add_argument("--held-out", action="store_true", help="use training splits only: to tune")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", twinsift.TwinsiftWarning)
    measure = quality if arguments.measure == "quality" else speed
    with threadpool_limits(1):
        for name in arguments.sets:
            print(json.dumps({"set": name, **measure(name, arguments)}), flush=True)


if __name__ == "__main__":
    main()
