import random

import pyarrow as pa

from deepcuts_core.catalogue import names as names_module
from deepcuts_core.catalogue.names import Names, tie_keys_of
from deepcuts_core.kernels.arrays import texts

# Each pair has one CRC-32.
NAMESAKES = ["plumless", "buckeroo", "codding", "gnu"]


def test_names_keep_their_keys_however_often_they_are_extended(monkeypatch):
    monkeypatch.setattr(names_module, "_ROOM", 3)
    rng, stored = random.Random(0), texts(["plumless", "first"])
    versions = [
        (Names.load(pa.table({"name": stored, "tie_key": tie_keys_of(stored)}), "name"), stored.to_pylist())
    ]
    for _ in range(300):
        names, known = rng.choice(versions[-3:] if rng.random() < 0.8 else versions)
        new = sorted(
            {rng.choice([*NAMESAKES, str(rng.random()), str(rng.random())]) for _ in range(2)} - {*known}
        )
        versions.append((names.extended(new), known + new))
    for names, known in versions:
        assert names.tie_keys.tolist() == tie_keys_of(texts(known)).tolist()
        assert list(map(names.number, known)) == list(range(len(known)))
