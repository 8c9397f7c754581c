"""Print the opening of each removed text beside the text that it copies: NEWS DUPLICATES_CSV."""

import csv
import json
import sys
from pathlib import Path

news, duplicates = (Path(name).read_text(encoding="utf-8").splitlines() for name in sys.argv[1:])
texts = {row["id"]: row["text"] for row in map(json.loads, news)}
for row in csv.DictReader(duplicates):
    print(f"\nSimilarity {float(row['similarity']):.2f}")
    for verdict, name in (("kept", row["duplicate_of"]), ("removed", row["id"])):
        print(f"  {verdict:8}{name:6}{texts[name][:48]}...")
