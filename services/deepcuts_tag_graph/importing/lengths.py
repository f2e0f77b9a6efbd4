"""Keeps all of a catalogue's vectors at one length."""

import numpy as np
import pyarrow as pa

from deepcuts.errors import FailedPrecondition
from deepcuts_core.catalogue import vectors
from deepcuts_core.kernels.arrays import Mask


def of_wrong_length(sent: pa.Table, is_usable: Mask, stored_length: int) -> tuple[str, Mask]:
    """Why the rows with a stray length are rejected, and which they are. The usable rows set the length.

    `stored_length` is 0 if no stored vector stays.
    """
    lengths = vectors.lengths(sent["vector"])
    counts = np.bincount(lengths[is_usable], minlength=1)
    length, total = int(counts.argmax()), int(counts.sum())
    if stored_length and 2 * counts[stored_length : stored_length + 1].sum() >= total:
        length = stored_length
    elif 2 * counts[length] <= total and total:
        shown = ", ".join(f"{one:,}" for one in np.flatnonzero(counts)[:5])
        raise FailedPrecondition(
            f"nothing was changed, since the vectors have several lengths, such as {shown}. "
            "All vectors of a catalogue have one length"
        )
    elif stored_length:
        raise FailedPrecondition(
            f"nothing was changed, since these vectors have {length:,} numbers, and the catalogue's have "
            f"{stored_length:,}. To change the length, import the embeddings alone with --replace"
        )
    return f"the vector does not have {length:,} numbers, as the others do", lengths != length
