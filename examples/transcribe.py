"""Transcribes speech with Whisper, on "cuda".

anywarp env create pytorch ./torch
anywarp run -- ./torch/bin/python transcribe.py speech.wav
"""

import argparse

import soundfile
from scipy.signal import resample_poly
from transformers import pipeline

WHISPER_RATE = 16000


def main() -> None:
    parser = argparse.ArgumentParser(description="Transcribes speech with Whisper.")
    parser.add_argument("sound", type=argparse.FileType("rb"), help="a WAV, FLAC, Ogg or MP3 file")
    parser.add_argument("--model", default="openai/whisper-base", help="a name or a folder")
    options = parser.parse_args()

    try:
        channels, rate = soundfile.read(options.sound, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        parser.error(f"cannot read {options.sound.name}: {error.error_string}")
    samples = resample_poly(channels.mean(axis=1), WHISPER_RATE, rate)

    transcribe = pipeline("automatic-speech-recognition", model=options.model, device="cuda")
    # Whisper needs timestamps to go past 30 seconds.
    print(transcribe(samples, return_timestamps=True)["text"].strip())


if __name__ == "__main__":
    main()
