"""Times whole commands: METEOR against the official jar, and `signif` against sacreBLEU's paired bootstrap.

Usage: python recipes/benchmark/scoring.py METEOR_JAR REFERENCES BASELINE SYSTEM

The three texts are lower-cased German tokens. Prints each side's best of five, in seconds, as JSON.
"""

import json
import subprocess
import sys
import time
from pathlib import Path


def main(jar: str, references: str, baseline: str, system: str) -> None:
    mnmt, sacrebleu = (str(Path(sys.executable).with_name(name)) for name in ("mnmt", "sacrebleu"))
    common = "--ref", references, "--lang", "de", "--protocol", "multi30k"
    signif = mnmt, "signif", *common, "--baseline", baseline, "--system", system
    commands = {
        "mnmt_meteor": (mnmt, "score", *common, "--metrics", "meteor", "-i", system),
        "jar_meteor": ("java", "-jar", jar, system, references, "-l", "de", "-m", "exact stem", "-w", "1.0 0.8"),
        "mnmt_randomisation": signif,
        "mnmt_bootstrap": (*signif, "--test", "bootstrap"),
        "sacrebleu_bootstrap": (
            sacrebleu,
            references,
            "-i",
            baseline,
            system,
            "-tok",
            "none",
            "--force",
            "--paired-bs",
            "-f",
            "text",
        ),
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(5):
        for name, command in commands.items():
            started = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            seconds[name].append(time.perf_counter() - started)
    print(json.dumps({name: round(min(runs), 2) for name, runs in seconds.items()}))


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
