"""Seeded articles whose categories are known."""

import random

from tests.support.texts import words


def labelled(count, seed=0, categories=("arts", "money", "sport"), language="en"):
    """Articles that mix common words with their category's own. All seeds share the words."""
    rng, gap = random.Random(seed), "" if language == "zh" else " "
    common = words(random.Random("common"), 200, language)
    own = {name: words(random.Random(name), 25, language) for name in categories}
    names = (categories[number % len(categories)] for number in range(count))
    return [
        {
            "id": f"{seed}-{number}",
            "text": gap.join(rng.choices(own[name], k=12) + rng.choices(common, k=20)),
            "categories": [name],
        }
        for number, name in enumerate(names)
    ]
