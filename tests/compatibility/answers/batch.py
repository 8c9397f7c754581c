"""The commands that read a corpus and keep nothing."""

from tests.compatibility.command_lines import answers
from tests.compatibility.values import types_of

METHODS = ("minhash", "containment", "tfidf", "simhash", "exact")


def observe():
    return answers(
        "dedup news.jsonl -o clean.jsonl --duplicates duplicates.csv",
        *(f"dedup news.jsonl --method {name} --duplicates {name}.parquet" for name in METHODS),
        "dedup news.jsonl -o marked.parquet --annotate --linkage transitive --duplicates via.jsonl",
        "dedup news.jsonl --against review.jsonl --keep longest --audit 100",
        "dedup news.jsonl --method simhash --audit 100",
        "pairs news.jsonl -o pairs.csv",
        *(f"pairs news.jsonl --method {name} -o {name}-pairs.parquet" for name in METHODS),
        "pairs sets.jsonl --sets liked -o sets.parquet",
        "compare 'The ferry is back in service on Monday.' 'The ferry is back in service today.'",
        "evaluate news.jsonl --labels labels.csv",
        "evaluate sets.jsonl --sets liked --cluster group",
        "keywords review.jsonl -o keywords.jsonl",
        "fingerprint news.jsonl -o simhashes.csv",
        "fingerprint review.jsonl -o simhashes.jsonl",
        "fingerprint review.jsonl --method minhash -o signatures.parquet",
        "pairs simhashes.csv --fingerprint fingerprint -o near.jsonl",
        "curve",
        "dedup news.jsonl --preset news --duplicates preset.csv --group-by title",
        "dedup news.jsonl --same-numbers --normalise loose --cluster-size -o sized.jsonl",
        "pairs news.jsonl --method reprint -o reprints.parquet",
        "strip news.jsonl --min-words 20 -o stripped.jsonl --cuts cuts.parquet",
        "decontaminate news.jsonl --benchmark quiz.jsonl --hits hits.parquet",
        "passages review.jsonl --with-text -o passages.parquet",
        "stories news.jsonl -o stories.parquet",
    ) | answers(
        "evaluate news.jsonl --labels labels.csv --sweep",
        "dedup bad_row.jsonl --bad-rows bad.parquet",
        keep=types_of,
    )
