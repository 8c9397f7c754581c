"""Time the screens, the API and the feed of stories, on a store that exists.

Give the store dates, sources and categories. The server groups the articles that still wait, so it
changes the store; `twinsift store stories` does that beforehand. The first request counts too.
"""

import argparse
import statistics
from pathlib import Path
from urllib.parse import urlencode

from review import Moderator, served
from store import read_through


def addresses(newest: dict, widest: dict) -> dict[str, str]:
    story = f"/stories/{widest['results'][0]['story']}"
    found = {
        "newest": "/stories",
        "newest, a later page": f"/stories?after={newest['next'] or ''}",
        "most sources, 24 hours": "/stories?order=widest",
        "most sources, 7 days": "/stories?order=widest&hours=168",
        "the widest story": story,
        "stories to merge it with": f"{story}/move",
        "API, newest": "/api/stories",
        "API, the widest story": f"/api{story}",
        "Atom": "/stories.atom",
    }
    if names := [name for each in newest["results"] for name in each["categories"]]:
        query = urlencode({"category": statistics.mode(names)})
        found["newest of a category"] = f"/stories?{query}"
        found["widest of a category, 7 days"] = f"/stories?{query}&order=widest&hours=168"
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    read_through(options.store)
    with served(options.store) as client:
        newest = client.get("/api/stories?limit=200").json()
        asked = addresses(newest, client.get("/api/stories?order=widest&hours=1000000").json())
        editor = Moderator(client)
        for _ in range(options.rounds):
            for name, address in asked.items():
                editor.ask(name, address)
        waiting = client.get("/api/stories").json()["waiting"]
    print(f"{f'{waiting:,} articles wait':<36}{'median':>8}{'slowest':>9}")
    for name, times in editor.milliseconds.items():
        print(f"  {name:<34}{statistics.median(times):5.0f} ms{max(times):6.0f} ms")


if __name__ == "__main__":
    main()
