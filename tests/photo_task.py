"""One caption, three real photos, three translations: a task that shows whether a detector's features arrive."""

import shutil

from toy import SCHEDULE, SHAPE, sets, write

from mnmt_cli.commands.demo import SAMPLES, sample_photo

ENGLISH = "Here is a photo."
GERMAN = ["Hier ist eine Frau.", "Hier ist ein Turm.", "Hier ist eine Blume."]


def learn_from_photos(mnmt, work, *detector_options, aligned=True, settings=()):
    (work / "photos").mkdir()
    for number, (package, name, _) in enumerate(SAMPLES, 1):
        shutil.copy(sample_photo(package, name), work / f"photos/{number}.jpg")
    sides = "--source", write(work / "en", [ENGLISH] * 60), "--target", write(work / "de", GERMAN * 20)
    names = "--image-list", write(work / "list", ["1.jpg", "2.jpg", "3.jpg"] * 20)
    inputs = "--corpus", work / "corpus", "--regions", work / "regions"
    mnmt("prepare", *sides, *names, "--from", "en", "--to", "de", "-o", work / "corpus")
    assert mnmt("extract-regions", "--images", work / "photos", *detector_options, "-o", work / "regions").err == ""
    if aligned:
        mnmt("build-wra", *inputs, "-o", work / "wra")
    schedule = sets(*SHAPE, *SCHEDULE, "epochs=15", "batch_tokens=32", "copy_rate=0", *settings)
    mnmt(
        "train",
        *inputs,
        *(["--wra", work / "wra"] if aligned else sets("alignment=none")),
        *schedule,
        "-o",
        work / "m.pt",
    )
    return work
