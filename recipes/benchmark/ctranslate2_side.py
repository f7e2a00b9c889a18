"""CTranslate2's side of the benchmark. It runs in the peers' environment.

Usage: python ctranslate2_side.py EXPORTED_MODEL FOLDER float32|int8 BATCH_LINES WORKERS < pieces.txt
"""

import sys
from pathlib import Path
from typing import Any

import ctranslate2
import torch
from passes import best_pass


def convert(checkpoint: Path, folder: Path) -> None:
    """The exported Transformer, less its image path."""
    content = torch.load(checkpoint, weights_only=True)
    config, weights = content["config"], {name: tensor.numpy() for name, tensor in content["weights"].items()}
    spec = ctranslate2.specs.TransformerSpec.from_config(config["layers"], config["heads"])
    angles = torch.arange(512)[:, None] * 10_000 ** -(torch.arange(0, config["width"], 2) / config["width"])

    def linear(layer: Any, name: str) -> None:
        layer.weight, layer.bias = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(layer: Any, prefix: str, around: str, name: str, parts: list[str]) -> None:
        norm(layer.layer_norm, f"{prefix}.{around}.norm")
        for projection, part in zip(layer.linear, [*parts, "output"], strict=True):
            linear(projection, f"{prefix}.{name}.{part}")

    for name, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = torch.cat([angles.sin(), angles.cos()], dim=1).numpy()  # its own differ
        norm(stack.layer_norm, f"{name}.norm")
        for number, layer in enumerate(stack.layer):
            prefix = f"{name}.layers.{number}"
            if name == "encoder":
                attention(layer.self_attention, prefix, "around_attention", "attention", ["query_key_value"])
            else:
                attention(layer.self_attention, prefix, "around_self", "self_attention", ["query_key_value"])
                attention(layer.attention, prefix, "around_cross", "text_attention", ["query", "key_value"])
            norm(layer.ffn.layer_norm, f"{prefix}.around_feed_forward.norm")
            linear(layer.ffn.linear_0, f"{prefix}.feed_forward.0")
            linear(layer.ffn.linear_1, f"{prefix}.feed_forward.2")
    spec.encoder.embeddings[0].weight = weights["source"]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["target"]
    spec.register_source_vocabulary(content["sources"])
    spec.register_target_vocabulary(content["targets"])
    spec.config.add_source_eos = True
    spec.validate()
    spec.optimize()
    folder.mkdir()
    spec.save(str(folder))


def main(checkpoint: str, folder: str, precision: str, batch_lines: str, workers: str) -> None:
    if not Path(folder).exists():
        convert(Path(checkpoint), Path(folder))
    lines = [[*line.split(), "<tag>"] for line in sys.stdin]
    # One thread for each worker beats one worker with all the threads.
    translator = ctranslate2.Translator(folder, compute_type=precision, inter_threads=int(workers), intra_threads=1)
    print(
        best_pass(
            lambda: [
                r.hypotheses[0] for r in translator.translate_batch(lines, beam_size=5, max_batch_size=int(batch_lines))
            ]
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
