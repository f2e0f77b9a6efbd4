"""The spelling, reading and label kernels, against their plain references."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from deepcuts_core.kernels.arrays import frozen
from deepcuts_language.methods.default import categorical
from deepcuts_language.methods.default.values import KINDS, LABEL_KINDS, Values
from deepcuts_language.text.char_ngrams import ngram_entries, word_likelihoods
from deepcuts_language.text.lexicon import NGRAM_SEED, WORD_SEED
from deepcuts_language.text.lookup import Lookup, letters_of, word_entries, word_keys
from deepcuts_language.text.scoring import LanguageModels, WordCache, score_texts
from tests.reference import language as reference

SEED, LANGUAGES = 3, 3
# The second language has no word list.
COLUMNS = [1, -1, 0]

words = st.text("abé夜𐐨", min_size=1, max_size=6) | st.text("ab", min_size=23, max_size=27)
texts = st.lists(words, max_size=4).map(" ".join)
corpus = st.lists(st.tuples(texts, st.sampled_from([0.25, 1.0, 3.0])), min_size=1, max_size=4)
corpora = st.lists(corpus, min_size=LANGUAGES, max_size=LANGUAGES)
word_lists = st.lists(
    st.dictionaries(words, st.sampled_from([0.5, 2**-10]), min_size=1), min_size=2, max_size=2
)
label_list = st.lists(st.sampled_from(["pop", "fado", "j_pop", "夜", "7"]), max_size=6)
by_kind = st.lists(label_list, min_size=len(LABEL_KINDS), max_size=len(LABEL_KINDS))
labelled = st.lists(by_kind, min_size=LANGUAGES, max_size=LANGUAGES)
languages = st.integers(0, LANGUAGES - 1)


def ints(*values):
    return frozen(np.array(values, np.int32))


def entries(make, seed, pairs, language):
    return make(seed, letters_of([text for text, _ in pairs]), np.array([one for _, one in pairs]), language)


def ngram_models(corpora):
    return Lookup.of([entries(ngram_entries, SEED, own, at) for at, own in enumerate(corpora)])


def text_scores(asked, corpora, lists, hidden=-1, common=(), slots=64):
    pieces = [entries(word_entries, WORD_SEED, own.items(), at) for at, own in enumerate(lists)]
    pieces += [
        entries(ngram_entries, NGRAM_SEED, [(word, 1.0) for word in own], at) for at, own in enumerate(lists)
    ]
    models = LanguageModels(Lookup.of(pieces), ngram_models(corpora), ints(*COLUMNS))
    word_cache = WordCache(models, slots)
    word_cache.add(list(common), SEED)
    return score_texts(letters_of(asked), ints(SEED), ints(*[hidden] * len(asked)), word_cache)


def categorical_scores(asked, learned, hidden=-1):
    pieces = [
        entries(word_entries, kind, [(" ".join(own), 1.0)], language)
        for language, kinds in enumerate(learned)
        for kind, own in enumerate(kinds)
    ]
    totals = frozen(np.array([list(map(len, kinds)) for kinds in learned], np.float32).T.copy())
    keys = [word_keys(kind, letters_of([" ".join(own)]))[0] for kind, own in enumerate(asked)]
    starts = np.cumsum([0, *map(len, keys), *[0] * (len(KINDS) - len(keys))])
    ratios, shares = categorical.score_categoricals(
        Values(np.concatenate(keys), starts), ints(hidden), Lookup.of(pieces), totals
    )
    return ratios[0], shares[0]


@given(corpora, words)
def test_ngram_likelihoods_follow_witten_bell_smoothing(corpora, word):
    word = word[: reference.MOST_LETTERS]
    found = word_likelihoods(ngram_models(corpora), SEED, letters_of([word])[:-1], LANGUAGES)
    expected = [reference.NgramModel(own).likelihood(word) for own in corpora]
    assert found == pytest.approx(expected, rel=1e-4, abs=0)


@given(st.lists(texts, min_size=1, max_size=3), corpora, word_lists)
@example(["a b " * 40, "", "b"], [[("a", 1.0)], [("b", 1.0)], [("", 1.0)]], [{"a": 0.5}, {"ab": 0.5}])
def test_each_text_scores_as_in_the_reference(asked, corpora, lists):
    found = text_scores(asked, corpora, lists)
    listed = [reference.WordList(lists[column]) if column >= 0 else None for column in COLUMNS]
    for at, text in enumerate(asked):
        scores, log_likelihoods = reference.score_text(text, listed, list(map(reference.NgramModel, corpora)))
        assert found.scores[at] == pytest.approx(np.array(scores), abs=1e-3)
        assert found.log_likelihoods[at] == pytest.approx(log_likelihoods, abs=1e-3)
        assert found.word_counts[at] == min(len(text.split()), reference.MOST_WORDS)


@given(texts, corpora, word_lists, st.just(-1) | languages, st.sets(words))
def test_caching_common_words_changes_no_result(text, corpora, lists, hidden, others):
    ahead = text_scores([text], corpora, lists, hidden, common=sorted({*text.split()[::2], *others}))
    assert all(map(np.array_equal, ahead, text_scores([text], corpora, lists, hidden, slots=1)))


@given(texts, corpora, word_lists, languages)
def test_a_hidden_language_scores_as_one_that_was_never_learned(text, corpora, lists, hidden):
    listed = [reference.WordList(lists[column]) if column >= 0 else None for column in COLUMNS]
    ngram_references = [None if at == hidden else reference.NgramModel(own) for at, own in enumerate(corpora)]
    scores, _ = reference.score_text(text, listed, ngram_references)
    assert text_scores([text], corpora, lists, hidden).scores[0] == pytest.approx(np.array(scores), abs=1e-3)


@given(by_kind, labelled)
def test_categorical_values_score_as_in_the_reference(asked, learned):
    ratios, shares = categorical_scores(asked, learned)
    for kind, own in enumerate(asked):
        expected = reference.score_categoricals(own, [Counter(kinds[kind]) for kinds in learned])
        assert np.array([ratios[kind], shares[kind]]) == pytest.approx(np.array(expected), abs=1e-5)


@given(by_kind, labelled, languages)
def test_hiding_a_languages_values_equals_never_having_learned_them(asked, learned, hidden):
    unlearned = [[[]] * len(kinds) if at == hidden else kinds for at, kinds in enumerate(learned)]
    found, expected = (
        np.array(categorical_scores(asked, learned, hidden)),
        np.array(categorical_scores(asked, unlearned)),
    )
    assert np.delete(found, hidden, axis=2) == pytest.approx(np.delete(expected, hidden, axis=2), abs=1e-6)


@given(st.lists(st.tuples(texts, st.integers(-1, LANGUAGES - 1)), min_size=1, max_size=4), corpora)
def test_a_text_scores_the_same_beside_others_that_share_its_words(asked, corpora):
    models = LanguageModels(ngram_models(corpora), ngram_models(corpora), ints(*COLUMNS))

    def scores(pairs, seeds):
        letters = letters_of([text for text, _ in pairs for _ in seeds])
        return score_texts(
            letters, ints(*seeds), ints(*[hidden for _, hidden in pairs]), WordCache(models, 16)
        ).scores

    asked, seeds = [*asked, *((text, 0) for text, _ in asked)], (SEED, SEED + 1)
    alone = [scores([pair], [seed]) for pair in asked for seed in seeds]
    assert np.array_equal(scores(asked, seeds), np.concatenate(alone))
