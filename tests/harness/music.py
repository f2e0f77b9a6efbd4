"""Makes up sounds, and saves them as music files."""

import av
import numpy as np

RATE = 48_000
CODECS = {
    "mp3": ("mp3", "libmp3lame"),
    "flac": ("flac", "flac"),
    "ogg": ("ogg", "vorbis"),
    "opus": ("opus", "libopus"),
    "m4a": ("ipod", "aac"),
    "wav": ("wav", "pcm_s16le"),
}


def chords(seconds=3.2, pitch=220, rate=RATE):
    """Plucked, twice a second."""
    time = np.arange(round(seconds * rate)) / rate
    notes = sum(np.sin(2 * np.pi * pitch * ratio * time) for ratio in (1, 1.25, 1.5, 2, 3))
    return 0.1 * notes * np.exp(-4 * (time % 0.5))


def drums(seconds=3.2, tempo=128, rate=RATE):
    time = np.arange(round(seconds * rate)) / rate
    beat, noise = time % (60 / tempo), np.random.default_rng(tempo).normal(size=len(time))
    return 0.5 * np.sin(2 * np.pi * 55 * beat) * np.exp(-12 * beat) + 0.1 * noise * np.exp(-20 * beat)


def save(path, sound=None, *, rate=RATE, layout="stereo", kind=None, **tags):
    """In the format that the extension or `kind` names, with the same sound in every channel."""
    format_, codec = CODECS[kind or path.suffix[1:].lower()]
    sound = chords(rate=rate) if sound is None else sound
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, av.open(file, "w", format_) as container:
        # FFmpeg's own Vorbis encoder is marked experimental.
        stream = container.add_stream(codec, rate, {"strict": "experimental"}, layout=layout)
        container.metadata.update(tags)
        samples = np.repeat(sound.astype(np.float32), av.AudioLayout(layout).nb_channels)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def save_collection(folder):
    """Two kinds of sound, by six artists, in six formats."""
    for number, kind in enumerate(CODECS):
        sound = drums(tempo=120 + number) if number % 2 else chords(pitch=220 + 5 * number)
        artist = f"{'Drummer' if number % 2 else 'Harpist'} {number}"
        save(folder / artist / f"Étude {number}.{kind}", sound, title=f"Study {number}", artist=artist)
    return folder
