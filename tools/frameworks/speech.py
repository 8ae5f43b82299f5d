"""A sentence, as flite speaks it."""

import subprocess
import tempfile
import wave
from typing import Any

import numpy as np

SENTENCE = "The quick brown fox jumps over the lazy dog, and then it runs into the forest."


def spoken() -> Any:
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        subprocess.run(["flite", "-voice", "slt", "-t", SENTENCE, "-o", file.name], check=True)
        with wave.open(file.name) as sound:
            assert sound.getframerate() == 16000
            return np.frombuffer(sound.readframes(sound.getnframes()), np.int16) / 2**15
