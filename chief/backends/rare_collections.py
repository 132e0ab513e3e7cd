"""Ray's workers import this first. Python's collector would take a fifth of torch's import time."""

import gc

gc.set_threshold(50_000)
