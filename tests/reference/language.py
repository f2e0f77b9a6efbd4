"""The language kernels in plain Python, on strings and dicts, with no hashing."""

import math
from collections import Counter, defaultdict

ORDER, MOST_LETTERS, MOST_WORDS = 4, 24, 64
UNSEEN_LETTER, UNSEEN_CHARACTER = 1e-3, 1e-6
SMOOTHING, UNLISTED, LOANWORD_ODDS, PRIOR_COUNT = 2.0, 0.1, 2e-4, 30.0


def _steps(word):
    """Each letter, and the closing space, with its histories from the shortest up."""
    padded = f" {word} "
    for at in range(1, len(padded)):
        yield padded[at], [padded[at - length : at] for length in range(min(at + 1, ORDER))]


class NgramModel:
    """One language's Witten-Bell model, from pairs of a text and its weight."""

    def __init__(self, texts):
        self._followers = defaultdict(Counter)
        for text, weight in texts:
            for word in text.split():
                for letter, histories in _steps(word):
                    for history in histories:
                        self._followers[history][letter] += weight

    def likelihood(self, word):
        product = 1.0
        for letter, histories in _steps(word[:MOST_LETTERS]):
            probability = UNSEEN_LETTER if letter < "\u3000" else UNSEEN_CHARACTER
            for counts in filter(None, map(self._followers.get, histories)):
                left = SMOOTHING * sum(min(count, 1) for count in counts.values())
                probability = (counts[letter] + left * probability) / (counts.total() + left)
            product *= probability
        return product


class WordList(NgramModel):
    def __init__(self, frequencies):
        super().__init__((word, 1) for word in frequencies)
        self._frequencies = frequencies

    def likelihood(self, word):
        return self._frequencies.get(word, 0) + UNLISTED * super().likelihood(word)


def score_text(text, lists, ngram_models):
    """Scores and log-likelihoods by the word lists, the n-gram models, and both. None is a missing model."""
    words = text.split()[:MOST_WORDS]
    letters = sum(len(word[:MOST_LETTERS]) + 1 for word in words)
    scores, log_likelihoods = [[0.0] * len(lists) for _ in range(3)], [0.0] * 3
    for word in words:
        listed, own = (
            [one.likelihood(word) if one else 0 for one in models] for models in (lists, ngram_models)
        )
        for scorer, likelihoods in enumerate((listed, own, list(map(sum, zip(listed, own, strict=True))))):
            best = max(likelihoods) + 1e-300
            log_likelihoods[scorer] += math.log(best) / letters
            for language, likelihood in enumerate(likelihoods):
                scores[scorer][language] += math.log(likelihood / best + LOANWORD_ODDS)
    return scores, log_likelihoods


def score_categoricals(values, counts):
    """Each language's log-likelihood ratio and mean share. `counts` has a Counter of values for each."""
    everyone = sum(counts, Counter())
    known = [value for value in values if everyone[value]]
    ratios, shares = [], []
    for own in counts:
        ratio = share = 0.0
        for value in known:
            usual = (everyone[value] + 1) / everyone.total()
            smoothed = (own[value] + PRIOR_COUNT * usual) / (own.total() + PRIOR_COUNT)
            ratio += math.log(smoothed / usual) / math.sqrt(len(known))
            share += own[value] / (everyone[value] + 1) / len(known)
        ratios.append(ratio)
        shares.append(share)
    return ratios, shares
