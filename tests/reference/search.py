"""BM25 over terms with variants, and the distance of one typo, in plain Python."""

import math


def is_one_typo(typed, word):
    if len(typed) != len(word):
        longer, shorter = sorted((typed, word), key=len, reverse=True)
        return any(longer[:at] + longer[at + 1 :] == shorter for at in range(len(longer)))
    wrong = [at for at in range(len(word)) if typed[at] != word[at]]
    is_swap = len(wrong) == 2 and wrong[1] == wrong[0] + 1 and sorted(typed) == sorted(word)
    return len(wrong) == 1 or is_swap


def points(tracks, terms, every_term):
    """`tracks` has the strength of each label of each track. A term is a word and then its variants."""
    earned = {key: [] for key in tracks}
    for word, *variants in terms:
        counts = {label: sum(label in own for own in tracks.values()) for label in (word, *variants)}
        most = max(1, *counts.values())
        idf = 64 * math.log(1 + (len(tracks) - most + 0.5) / (most + 0.5))
        weights = [(word, idf)] + [
            (label, idf * 0.8 * (0.7 + (1 - 0.7) * (math.log1p(counts[label]) / math.log1p(most))))
            for label in variants
        ]
        for key, own in tracks.items():
            earned[key].append(max(math.ceil(weight) * own.get(label, 0) for label, weight in weights))
    return {key: sum(own) for key, own in earned.items() if (all if every_term else any)(own)}
