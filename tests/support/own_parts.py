"""Users' own parts: the manual's examples, and some that are unusual or broken."""

from tests.support.files import manual_blocks

NETWORK, RULE, ALGORITHM, EVALUATOR, OUTSIDERS, CALLBACK = manual_blocks("extending.md", "python")
IDEA = "\n\n".join([NETWORK, RULE, ALGORITHM])


def network_with(forward="self.layer(x)", made="nn.Linear(features, actions)"):
    return f"""
import numpy as np
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self, features, actions):
        super().__init__()
        self.layer = {made}

    def forward(self, x):
        return {forward}
"""


def saved(folder, text, name, file="idea.py"):
    """As FILE.py:Class."""
    (folder / file).write_text(text)
    return f"{folder / file}:{name}"
