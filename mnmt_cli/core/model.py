"""The translation model, composed from its settings."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mnmt_cli.config import ModelConfig
from mnmt_cli.core.attention import CrossAttention
from mnmt_cli.core.dropout import Dropout
from mnmt_cli.core.memory import Memory, Source
from mnmt_cli.core.regions import ALIGNMENTS, Enrichment, RegionEncoder
from mnmt_cli.core.scores import Scores, softmax_scores
from mnmt_cli.core.transformer import Decoder, Encoder, sinusoids
from mnmt_cli.text.vocabulary import END


class Model(nn.Module):
    """One embedding matrix serves source, target and output; its first `output_size` rows can be emitted."""

    def __init__(self, config: ModelConfig, vocabulary_size: int, output_size: int, feature_width: int = 0) -> None:
        super().__init__()
        self.config, self.output_size = config, output_size
        self.embedding = nn.Embedding(vocabulary_size, config.width)
        self.dropout = Dropout(config.dropout)
        self.encoder, self.decoder = Encoder(config), Decoder(config)
        self.regions = RegionEncoder(feature_width, config.width, config.image_dropout) if config.uses_images else None
        self.word_to_region = Enrichment(config.width, config.fusion) if config.uses_alignment else None
        nn.init.normal_(self.embedding.weight, std=config.width**-0.5)

    @property
    def output_weight(self) -> Tensor:
        return self.embedding.weight[: self.output_size]

    def embed(self, tokens: Tensor, start: int = 0) -> Tensor:
        positions = sinusoids(start, tokens.shape[1], self.config.width, tokens.device)
        return self.dropout(self.embedding(tokens) * self.config.width**0.5 + positions)

    def encode(self, source: Source) -> tuple[Memory, Memory | None]:
        """The text memory, and the image memory if there is one."""
        text = self.encoder(self.embed(source.tokens), source.mask)
        if not (self.regions and source.regions):
            return text, None
        image = self.regions(source.regions)
        if self.word_to_region:
            assert source.similarities is not None
            words = source.mask & (source.tokens != END)
            image = self.word_to_region(image, text, ALIGNMENTS[self.config.alignment](source.similarities, words))
        return text, image

    def forward(self, source: Source, previous: Tensor) -> Tensor:
        """previous: (batch, length), each target behind START -> decoder states (batch, length, width)"""
        return self.decoder(self.embed(previous), *self.encode(source))

    def target_states(self, source: Source, previous: Tensor, places: Tensor) -> Tensor:
        """(tokens, width): those states without the padding, whose `places` are counted over the whole batch."""
        return self(source, previous).flatten(0, 1).index_select(0, places)

    def log_probabilities(self, states: Tensor) -> Tensor:
        return F.linear(states, self.output_weight).float().log_softmax(dim=-1)

    def image_attention(self, source: Source, previous: Tensor) -> Tensor:
        """(batch, length, regions) by forced decoding, averaged over layers and heads."""
        layers: list[Tensor] = []

        def record(attention: CrossAttention, inputs: tuple[Tensor, ...]) -> None:
            layers.append(attention.weights(*inputs))  # type: ignore[arg-type]

        hooks = [attention.register_forward_pre_hook(record) for attention in self.decoder.image_attentions()]
        try:
            self(source, previous)
        finally:
            for hook in hooks:
                hook.remove()
        assert source.regions
        return torch.stack(layers).mean(dim=0) * source.regions.mask[:, None]


class Decoding:
    """A model part-way through a batch, as search sees it. It starts with one row for each sentence."""

    def __init__(self, model: Model, source: Source) -> None:
        self._model = model
        self._state = model.decoder.start(*model.encode(source))
        self._position = 0

    def step(self, tokens: Tensor) -> Scores:
        embedded = self._model.embed(tokens[:, None], self._position)[:, 0]
        self._position += 1
        return softmax_scores(self._model.decoder.step(embedded, self._state), self._model.output_weight)

    def reorder(self, parents: Tensor) -> None:
        self._state.reorder(parents)
