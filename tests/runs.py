"""What the training tests share."""

import numpy as np
import torch

from mnmt_cli.checkpoints.loading import load_native
from mnmt_cli.training import run
from mnmt_cli.training.learner import Learner


def same_weights(first, second):
    one, other = load_native(first).weights, load_native(second).weights
    return all(torch.equal(one[name], other[name]) for name in one)


def accuracy(mnmt, world, checkpoint, image_list, *options):
    options = ["--ckpt", checkpoint, "--regions", world / "regions", "--image-list", image_list, *options]
    outputs = mnmt("translate", "--no-checks", *options, "-i", world / "test.en").lines
    return np.mean([output == wanted for output, wanted in zip(outputs, world.lines("test.de"), strict=True)])


def stop_after(monkeypatch, steps, error):
    update = Learner.update

    def failing(self, parts, step, share_done):
        if step == steps:
            raise error
        return update(self, parts, step, share_done)

    monkeypatch.setattr(Learner, "update", failing)
    monkeypatch.setattr(run, "SAVE_EVERY_SECONDS", 0)
