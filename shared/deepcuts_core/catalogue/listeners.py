"""Keeps listeners' baskets current: the tracks that they played or saved, and do not dislike."""

from bisect import bisect_left
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue.baskets import Baskets
from deepcuts_core.catalogue.edits import Overlay
from deepcuts_core.catalogue.totals import values_of
from deepcuts_core.kernels.arrays import Ints, numbers


def edited_listeners(
    stored: Baskets, feedback: pa.Table, overlay: Overlay, user_ids: Iterable[str]
) -> dict[str, Ints]:
    """These listeners' baskets. `feedback` is the snapshot's part with the pairs that are in none."""
    edited, owners = {}, numbers(feedback["listener"]).data
    for user_id in user_ids:
        heard: set[int] = set()
        disliked: set[int] = set()
        number = None if user_id in overlay.erased_listeners else stored.names.number(user_id)
        if number is not None:
            heard.update(stored.stored[stored.starts[number] : stored.starts[number + 1]].tolist())
            start, stop = bisect_left(owners, number), bisect_left(owners, number + 1)
            if start < stop and "disliked" in feedback.column_names:
                own = feedback[start:stop]
                rows = numbers(own["track"])
                heard.update(rows[(values_of(own, "plays") > 0) | values_of(own, "saved")].tolist())
                disliked.update(rows[values_of(own, "disliked")].tolist())
        for listen in overlay.listens[user_id]:
            if listen.plays or listen.saved:
                heard.add(listen.row)
            if listen.disliked is not None:
                (disliked.add if listen.disliked else disliked.discard)(listen.row)
        edited[user_id] = np.array(sorted(heard - disliked), np.int32)
    return edited
