"""A music file's sound, as mono float32 samples at 16 kHz."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

Samples = NDArray[np.float32]

SAMPLE_RATE = 16_000
_EXCERPT = 30 * SAMPLE_RATE
_MOST_EXCERPTS = 20
# FFmpeg goes by content, and some of its other formats are lists of files or addresses that it would open.
_FORMATS = {"format_whitelist": "mp3,flac,ogg,mov,wav,w64,aac,aiff,matroska"}
# Players skip a bad packet, and so do we, up to this share of them.
_MOST_DAMAGE = 0.1
# Resampling costs much for each call, so frames are joined first.
_JOINED_SAMPLES = 2**16


class BrokenFile(Exception):
    """Says why a file cannot be scanned."""


class Audio(NamedTuple):
    # Past ten minutes, these are evenly spaced excerpts of 30 s, end to end.
    samples: Samples
    # Of the whole file.
    seconds: float


def open_music(path: Path) -> InputContainer:
    # FFmpeg would take a relative path with a colon for an address.
    return av.open(path.absolute(), container_options=_FORMATS)


def decode(path: Path) -> Audio:
    try:
        if not path.stat().st_size:
            raise BrokenFile("it is empty")
        with open_music(path) as container:
            audio = _thinned(_resampled(_frames(container)))
            stated = (container.duration or 0) / av.time_base
    except OSError as error:
        raise BrokenFile(f"it cannot be read: {error.strerror}") from error
    except av.FFmpegError as error:
        raise BrokenFile("it is damaged, or is not audio") from error
    # Some headers only guess at the length, so a file is kept if a fair part plays.
    if audio.seconds < min(stated / 2 - 0.5, _EXCERPT / SAMPLE_RATE):
        raise BrokenFile(f"it is cut short: {audio.seconds:.1f} s of {stated:.1f} s can be decoded")
    return audio


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    if not container.streams.audio:
        raise BrokenFile("it has no audio stream")
    stream = container.streams.audio[0]
    if stream.codec_context is None:
        raise BrokenFile("its codec is unknown, or it is copy-protected")
    # Each core has a file of its own.
    stream.codec_context.thread_count = 1
    good = bad = 0
    try:
        for packet in container.demux(stream):
            try:
                frames = packet.decode()
            except av.FFmpegError:
                bad += 1
            else:
                good += bool(frames)
                yield from frames
    except av.InvalidDataError:
        # Such as a tag after the last packet. What came before still plays.
        bad += 1
    if not good:
        raise BrokenFile("it holds no audio that can be decoded")
    if bad > max(1, _MOST_DAMAGE * (good + bad)):
        raise BrokenFile(f"it is damaged: {bad:,} of {good + bad:,} packets cannot be decoded")


def _resampled(frames: Iterable[av.AudioFrame]) -> Iterator[Samples]:
    # Files that were joined end to end can change their format midway.
    for _, run in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)):
        resampler = av.AudioResampler("flt", rate=SAMPLE_RATE)
        for joined in chain(_joined(run), [None]):
            for frame in resampler.resample(joined):
                # FFmpeg's own mix to mono is 3 dB louder than the mean, on which models are trained.
                channels = frame.to_ndarray().reshape(frame.samples, -1).T
                # A file of floats can hold anything.
                channels = np.nan_to_num(channels).clip(-8, 8)
                yield np.asarray(sum(channels) / len(channels), np.float32)


def _joined(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        queue.write(frame)
        if queue.samples >= _JOINED_SAMPLES and (joined := queue.read()):
            yield joined
    if rest := queue.read():
        yield rest


def _thinned(pieces: Iterable[Samples]) -> Audio:
    """Whenever too much is held, every other excerpt is dropped. A header's duration is not to be trusted."""
    excerpts: dict[int, list[Samples]] = {}
    position, stride = 0, 1
    for piece in pieces:
        while len(piece):
            number, offset = divmod(position, _EXCERPT)
            part, piece = piece[: _EXCERPT - offset], piece[_EXCERPT - offset :]
            position += len(part)
            if number % stride == 0:
                excerpts.setdefault(number, []).append(part)
            if len(excerpts) > _MOST_EXCERPTS:
                stride *= 2
                excerpts = {number: parts for number, parts in excerpts.items() if number % stride == 0}
    samples = np.concatenate([np.empty(0, np.float32), *chain.from_iterable(excerpts.values())])
    return Audio(samples, position / SAMPLE_RATE)
