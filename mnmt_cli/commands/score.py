import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from mnmt_cli.commands.options import Json, Output, language_code
from mnmt_cli.console import printable
from mnmt_cli.errors import UsageError
from mnmt_cli.streams import STANDARD, check_outputs, require_stdin_once, write_lines


class Protocol(StrEnum):
    sacrebleu = "sacrebleu"
    multi30k = "multi30k"


def score(
    ref: Annotated[list[Path], Option(metavar="FILE", help="The references; repeat for several a line.")],
    lang: Annotated[
        str | None, Option(metavar="LANG", parser=language_code, help="Their language; multi30k needs it.")
    ] = None,
    metrics: Annotated[str, Option(metavar="LIST", help="Any of bleu, chrf and ter.")] = "bleu,chrf,ter",
    protocol: Annotated[
        Protocol, Option(help="sacreBLEU's defaults, or the papers' lower-cased Moses tokens.")
    ] = Protocol.sacrebleu,
    name: Annotated[str | None, Option(metavar="TEXT", help="A name for the system, kept with its scores.")] = None,
    as_json: Json = False,
    text: Annotated[Path, Option("--input", "-i", metavar="FILE", help="The translations; - is stdin.")] = STANDARD,
    output: Output = STANDARD,
) -> None:
    """Score translations against references.

    Example: mnmt score --ref de.txt --lang de --protocol multi30k < out.txt
    """
    from mnmt_cli.metrics.scoring import score_files

    if protocol == Protocol.multi30k and not lang:
        raise UsageError("--protocol multi30k tokenises by language; give --lang")
    require_stdin_once(text, *ref)
    check_outputs(output, inputs=[text, *ref])
    scores = score_files(text, ref, [metric.strip().lower() for metric in metrics.split(",")], protocol, lang or "")
    if as_json:
        named = {"name": name} if name else {}
        write_lines(output, [json.dumps(named | {metric: asdict(result) for metric, result in scores.items()})])
    else:
        label = f"{printable(' '.join(name.split()))}\t" if name else ""
        write_lines(output, (f"{label}{metric}\t{s.score:.2f}\t{s.signature}" for metric, s in scores.items()))
