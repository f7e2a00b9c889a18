from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from mnmt_cli.commands.options import Device, Threads
from mnmt_cli.config import DEFAULT_PRESET, describe_preset, load_config, preset_names
from mnmt_cli.console import say
from mnmt_cli.errors import UsageError
from mnmt_cli.streams import STANDARD, check_outputs, exclusive, require_uncompressed, write_lines


def _list_presets(asked: bool) -> None:
    if asked:
        write_lines(STANDARD, (f"{name:<12} {describe_preset(name)}" for name in preset_names()))
        raise Exit


def train(
    corpus: Annotated[Path, Option(metavar="DIR", help="A corpus folder from prepare.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The checkpoint to write.")],
    regions: Annotated[Path | None, Option(metavar="DIR", help="A region store from extract-regions.")] = None,
    wra: Annotated[Path | None, Option(metavar="FILE", help="An alignment file from build-wra.")] = None,
    preset: Annotated[str, Option(metavar="NAME", help="The settings to start from.")] = DEFAULT_PRESET,
    config: Annotated[Path | None, Option(metavar="FILE", help="TOML settings that override the preset.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override one setting; repeatable.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the weights, the order and dropout.")] = 1,
    metrics: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines, an epoch each.", show_default="OUTPUT.metrics.jsonl")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Start afresh, replacing another run's files.")] = False,
    list_presets: Annotated[
        bool, Option("--list-presets", callback=_list_presets, is_eager=True, help="List the presets.")
    ] = False,
    device: Device = None,
    threads: Threads = None,
) -> None:
    """Train a model. After a stop, the same command goes on where it was.

    Example: mnmt train --corpus corpus --regions regions --wra corpus.wra -o m.pt
    """
    settings = load_config(preset, config, assignments or ())
    if STANDARD in (output, metrics):
        raise UsageError("train writes its checkpoint and metrics to files, not to stdout")
    metrics = metrics or Path(f"{output}.metrics.jsonl")
    check_outputs(output, metrics, inputs=[wra, config])
    require_uncompressed(output)

    from mnmt_cli import runtime
    from mnmt_cli.training.data import TrainingData
    from mnmt_cli.training.run import Run

    chosen_device = runtime.start(device, threads)
    with exclusive(Path(f"{output}.lock")):
        data = TrainingData(settings, corpus, regions, wra)
        run = Run(settings, data, seed, output, chosen_device)
        if overwrite:
            run.discard_state()
        elif run.pick_up():
            say(f"{output} is already trained from these data and settings")
            return
        if data.skipped:
            say(f"skipping {data.skipped} training lines that are empty or longer than max_length")
        if run.position.step:
            say(f"resuming after step {run.position.step}")
        run.train(metrics, _report)
    say(f"{output} has the weights of epoch {run.position.best()['epoch']}")


def _report(epoch: dict[str, Any]) -> None:
    say(
        "epoch {epoch}: loss {train_loss:.3f}, validation loss {val_loss:.3f}, "
        "BLEU {val_bleu:.2f}, {tokens_per_second} tokens/s".format(**epoch)
    )
