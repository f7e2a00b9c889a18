"""Does an En-De model use the photo? Hide each caption's colours, and count how often the translation has them.

Usage: python recipes/hidden_colours.py ENTITIES.jsonl REGION_STORE [CHECKPOINT]

Each line of ENTITIES.jsonl has `image` and `words`. A colour is right where a German word not yet counted starts with
its stem. Prints percentages as JSON: with the right photos, with each of five shuffles, and with none.
"""

import json
import re
import sys
from pathlib import Path
from random import Random

from mnmt_cli import runtime
from mnmt_cli.checkpoint import BUNDLED, Checkpoint
from mnmt_cli.formats.photos import Photo
from mnmt_cli.formats.regions import RegionStore
from mnmt_cli.streams import read_lines
from mnmt_cli.text.moses import moses
from mnmt_cli.translation.region_sources import StoredRegions
from mnmt_cli.translation.translator import Record, Translator

STEMS = {
    "black": "schwarz",
    "blue": "blau",
    "brown": "braun",
    "gray": "grau",
    "green": "grün",
    "grey": "grau",
    "orange": "orange",
    "pink": "rosa|pink",
    "purple": "lila|violett",
    "red": "rot",
    "white": "weiß",
    "yellow": "gelb",
}


def count_right(colours: list[str], translation: str) -> int:
    words, right = re.findall(r"\w+", translation.lower()), 0
    for colour in colours:
        if match := next((word for word in words if re.match(STEMS[colour], word)), None):
            words.remove(match)
            right += 1
    return right


def main(entities: Path, store: Path, model: Path = BUNDLED) -> None:
    every = map(json.loads, read_lines(entities))
    captions = [caption for caption in every if any(word.lower() in STEMS for word in caption["words"])]
    colours = [[word.lower() for word in caption["words"] if word.lower() in STEMS] for caption in captions]
    texts = [moses("en").detokenise(caption["words"]) for caption in captions]
    regions = StoredRegions(RegionStore(store))
    translator = Translator([Checkpoint.load(model)], runtime.start(None, None), regions, hidden_words=STEMS)

    def accuracy(names: list[str]) -> float:
        records = [Record(n, texts[n], Photo(name) if name else None) for n, name in enumerate(names)]
        right = sum(map(count_right, colours, (one.text for one in translator.translate(records))))
        return round(100 * right / sum(map(len, colours)), 1)

    names = [caption["image"] for caption in captions]
    result = {
        "captions": len(captions),
        "colours": sum(map(len, colours)),
        "right_photo": accuracy(names),
        "shuffled_photos": [accuracy(Random(seed).sample(names, len(names))) for seed in range(5)],
        "no_photo": accuracy([""] * len(names)),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
