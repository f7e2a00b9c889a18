"""Settings: their meaning and range, the presets, and `--set`."""

import difflib
import tomllib
from collections.abc import Sequence
from dataclasses import Field, asdict, dataclass, field, fields
from math import inf
from pathlib import Path
from typing import Any, Self

from mnmt_cli.errors import DataError, UsageError
from mnmt_cli.streams import read_lines

PRESETS = Path(__file__).with_name("presets")
DEFAULT_PRESET = "small-w2r"


def _number(default: float, least: float, below: float = inf, needs: str = "") -> Any:
    """`needs` names a setting that must not be switched off for this one to count."""
    return field(default=default, metadata={"range": (least, below), "needs": needs})


def _choice(*choices: str, needs: str = "") -> Any:
    return field(default=choices[0], metadata={"choices": choices, "needs": needs})


@dataclass(frozen=True)
class ModelConfig:
    layers: int = _number(4, 1)
    width: int = _number(128, 2)
    feed_forward: int = _number(256, 1)
    heads: int = _number(4, 1)
    norm: str = _choice("pre", "post")
    dropout: float = _number(0.2, 0, 0.99)
    image: str = _choice("none", "regions")
    image_dropout: float = _number(0.5, 0, 0.99, needs="image")
    alignment: str = _choice("none", "soft", "hard", needs="image")
    fusion: str = _choice("concat", "sum", "multiply", needs="alignment")

    @property
    def uses_images(self) -> bool:
        return self.image != "none"

    @property
    def uses_alignment(self) -> bool:
        return self.uses_images and self.alignment != "none"


@dataclass(frozen=True)
class TrainingConfig:
    epochs: int = _number(24, 1)
    batch_tokens: int = _number(4096, 1)
    max_length: int = _number(100, 1)
    optimiser: str = _choice("muon", "adamw")
    learning_rate: float = _number(0.004, 0)
    warmup_steps: int = _number(300, 0)
    weight_decay: float = _number(0.1, 0)
    clip_norm: float = _number(5.0, 0)
    label_smoothing: float = _number(0.1, 0, 1)
    average_decay: float = _number(0.995, 0, 1)
    patience: int = _number(10, 1)
    copy_rate: float = _number(0.15, 0, 1)
    photo_dropout: float = _number(0.0, 0, 1, needs="image")
    hide_words: list[str] = field(default_factory=list)
    hide_rate: float = _number(0.5, 0, 1, needs="hide_words")


_FIELDS = {setting.name: setting for part in (ModelConfig, TrainingConfig) for setting in fields(part)}


@dataclass(frozen=True)
class Config:
    model: ModelConfig
    training: TrainingConfig

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        checked = {key: _check(key, value) for key, value in settings.items()}
        model = {setting.name: checked.pop(setting.name) for setting in fields(ModelConfig) if setting.name in checked}
        config = cls(ModelConfig(**model), TrainingConfig(**checked))
        if config.model.width % 2 or config.model.width % config.model.heads:
            raise ValueError(f"width={config.model.width} must be even and a multiple of heads={config.model.heads}")
        return config

    def settings(self) -> dict[str, Any]:
        return asdict(self.model) | asdict(self.training)

    def switch_that_disables(self, key: str) -> str | None:
        """The setting whose being off makes the model ignore `key`, if any."""
        switch = _FIELDS[key].metadata.get("needs")
        if not switch:
            return None
        return switch if self.settings()[switch] in ("none", []) else self.switch_that_disables(switch)


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def describe_preset(name: str) -> str:
    return next(read_lines(PRESETS / f"{name}.toml")).lstrip("# ")


def load_config(preset: str, file: Path | None = None, assignments: Sequence[str] = ()) -> Config:
    """A preset, overridden by a TOML file, overridden by KEY=VALUE pairs."""
    if preset not in preset_names():
        raise UsageError(f"no preset {preset}; choose from {', '.join(preset_names())}, or use --config FILE")
    asked = (_read_toml(file) if file else {}) | dict(map(_parse_assignment, assignments))
    try:
        config = Config.from_settings(_read_toml(PRESETS / f"{preset}.toml") | asked)
    except ValueError as error:
        raise UsageError(str(error)) from error
    for key, value in asked.items():
        if value != "none" and (switch := config.switch_that_disables(key)):
            raise UsageError(f"{key} would be ignored, because {switch} is off")
    return config


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return {key: _check(key, value) for key, value in tomllib.loads("\n".join(read_lines(path))).items()}
    except ValueError as error:
        raise DataError(f"{path}: {error}") from error


def _parse_assignment(assignment: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    try:
        if not equals:
            raise ValueError("expected KEY=VALUE")
        return key, _check(key, _parse_value(text, _setting(key).default))
    except ValueError as error:
        raise UsageError(f"--set {assignment}: {error}") from error


def _parse_value(text: str, default: object) -> Any:
    """A value of the default's type, or else the text, for `_check` to explain."""
    if not isinstance(default, int | float | str):
        return text.replace(",", " ").split()
    try:
        return type(default)(text)
    except ValueError:
        return text


def _setting(key: str) -> Field[Any]:
    if key not in _FIELDS:
        near = difflib.get_close_matches(key, _FIELDS, n=1)
        raise ValueError(f"no setting {key}; " + (f"did you mean {near[0]}?" if near else f"use {', '.join(_FIELDS)}"))
    return _FIELDS[key]


def _check(key: str, value: Any) -> Any:
    setting = _setting(key)
    if choices := setting.metadata.get("choices"):
        if value not in choices:
            raise ValueError(f"{key} must be one of {', '.join(choices)}")
        return value
    if limits := setting.metadata.get("range"):
        whole = isinstance(setting.default, int)
        if type(value) not in ((int,) if whole else (int, float)) or not limits[0] <= value < limits[1]:
            below = f" and below {limits[1]}" if limits[1] < inf else ""
            raise ValueError(f"{key} must be a {'whole ' * whole}number of at least {limits[0]}{below}")
        return value if whole else float(value)
    if not isinstance(value, list) or not all(isinstance(word, str) and word.isalnum() for word in value):
        raise ValueError(f"{key} must be a list of single words")
    return [word.lower() for word in value]
