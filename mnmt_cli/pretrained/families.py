"""How each family of backbones is asked for a direction of translation."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from mnmt_cli.errors import UsageError
from mnmt_cli.pretrained.backbone import Backbone
from mnmt_cli.pretrained.pieces import Pieces
from mnmt_cli.text.languages import Direction

_T5_TASK = re.compile(r"translation_(\w+)_to_(\w+)")
_NLLB_CODE = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")


@dataclass(frozen=True)
class Prompt:
    """The pieces that go around a sentence."""

    source_prefix: list[str]
    target_prefix: list[str] = field(default_factory=list)  # the decoder is given these, and they are not scored
    hint_marks: tuple[str, ...] = ("[", "=", "]")  # before a hinted word, before its term, and after that
    banned: list[str] = field(default_factory=lambda: ["<pad>", "<s>"])  # never written


def listed_directions(backbone: Backbone) -> list[Direction]:
    """The directions that a backbone names itself. A multilingual one names none, and needs --to."""
    tasks = map(_T5_TASK.fullmatch, backbone.config.get("task_specific_params") or ())
    if directions := [(task[1], task[2]) for task in tasks if task]:
        return directions
    named = backbone.read_json("tokenizer_config.json")
    source, target = str(named.get("source_lang")), str(named.get("target_lang"))
    is_one_pair = _is_language(source) and _is_language(target) and not _marian_targets(backbone)
    return [(source, target)] if is_one_pair else []


def build_prompt(backbone: Backbone, pieces: Pieces, direction: Direction) -> Prompt:
    return _FAMILIES[backbone.config["model_type"]](backbone, pieces, direction)


def _t5(backbone: Backbone, pieces: Pieces, direction: Direction) -> Prompt:
    """T5 is asked in words. An adapter can teach it a direction that it does not list."""
    task = (backbone.config.get("task_specific_params") or {}).get("translation_{}_to_{}".format(*direction), {})
    prefix = pieces.source.encode(task.get("prefix", "translate {} to {}:".format(*direction)).strip())
    sentinels = [f"<extra_id_{number}>" for number in range(3)]
    if backbone.config["model_type"] == "mt5":
        return Prompt(prefix, banned=["<pad>"])
    return Prompt(prefix, hint_marks=tuple(sentinels), banned=["<pad>", *sentinels])


def _marian(backbone: Backbone, pieces: Pieces, direction: Direction) -> Prompt:
    """Only a Marian model with several target languages is told which one."""
    if targets := _marian_targets(backbone):
        return Prompt([_language_token(backbone, direction[1], targets)], banned=["<pad>"])
    if (listed := listed_directions(backbone)) and direction not in listed:
        raise UsageError(f"{backbone.name} translates from {' to '.join(listed[0])} only")
    return Prompt([], banned=["<pad>"])


def _many_to_many(backbone: Backbone, pieces: Pieces, direction: Direction) -> Prompt:
    """M2M-100 and NLLB have a token for each language, which opens the source and the target."""
    added = [token["content"] for token in backbone.read_json("tokenizer.json").get("added_tokens", ())]
    tokens = [token for token in added if _NLLB_CODE.fullmatch(token)]
    if not tokens:
        from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES

        table = backbone.read_json("tokenizer_config.json").get("language_codes", "m2m100")
        tokens = [f"__{code}__" for code in FAIRSEQ_LANGUAGE_CODES[table]]
    source, target = (_language_token(backbone, language, tokens) for language in direction)
    return Prompt([source], [target])


_FAMILIES: dict[str, Callable[[Backbone, Pieces, Direction], Prompt]] = {
    "t5": _t5,
    "mt5": _t5,
    "marian": _marian,
    "m2m_100": _many_to_many,
}


def _marian_targets(backbone: Backbone) -> list[str]:
    if backbone.config["model_type"] != "marian":
        return []
    return [piece for piece in backbone.read_json("vocab.json") if re.fullmatch(r">>\w+<<", piece)]


def _is_language(code: str) -> bool:
    """Marian also names groups of languages, such as mul and roa, and those have three letters or more."""
    return bool(re.fullmatch("[a-z]{2}", code))


def _language_token(backbone: Backbone, language: str, tokens: Iterable[str]) -> str:
    """`de` finds `__de__`, `>>deu<<` or `deu_Latn`."""
    from langcodes import closest_supported_match, tag_is_valid

    by_code = {token.strip("_<>"): token for token in tokens}
    if language in by_code:
        return by_code[language]
    valid = [code for code in by_code if tag_is_valid(code)]
    if tag_is_valid(language) and (code := closest_supported_match(language, valid, max_distance=5)):
        return by_code[code]
    raise UsageError(f"{backbone.name} does not have the language {language}")
