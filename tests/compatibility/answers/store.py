"""The `store` commands."""

from tests.compatibility.command_lines import answers


def observe():
    return answers(
        "store add seen news.jsonl --duplicates duplicates.parquet",
        "store query seen news.jsonl -o matches.parquet",
        "store add seen review.jsonl",
        "store query seen review.jsonl -o best.csv --top 1",
        "store remove seen en-1",
        "store expire seen --older-than 30d",
        "store compact seen",
        "store check seen",
        "store info seen",
        "store backup seen copy",
        "store export seen -o documents.parquet",
        "store export seen --labels pairs -o pairs.parquet",
        "store export seen --labels categories -o categories.parquet",
        "store search seen ferry",
        "store stories seen -o stories.parquet",
        "store set-threshold seen 0.9",
    )
