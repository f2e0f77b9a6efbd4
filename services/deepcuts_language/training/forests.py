"""The two methods' forests."""

from collections.abc import Sequence

from sklearn.ensemble import RandomForestClassifier

from deepcuts.errors import FailedPrecondition
from deepcuts_core.kernels.arrays import Ints, Singles
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.thesis import Columns, ThesisClassifier, values_of, vectors_of

TREES = 150
_SAMPLE_ROWS = 2000


def forest(**limits: int | None) -> RandomForestClassifier:
    return RandomForestClassifier(TREES, n_jobs=-1, random_state=0, **limits)


def fit_thesis(
    languages: tuple[str, ...], songs: Sequence[Song], targets: Ints, most_leaves: int | None
) -> tuple[ThesisClassifier, Singles]:
    """Returns some of the rows too."""
    values, vectors = values_of(songs), vectors_of(songs)
    columns = Columns.fit(values, vectors)
    if not columns.names:
        raise FailedPrecondition(
            "the thesis's method has nothing to use: the labelled songs have no title, album, genre, "
            "region or playlist"
        )
    features = columns.matrix(values, vectors)
    fitted = forest(max_leaf_nodes=most_leaves).fit(features, targets).set_params(n_jobs=1)
    return ThesisClassifier(languages, columns, fitted), sample_of(features)


def sample_of(features: Singles) -> Singles:
    return features[:: len(features) // _SAMPLE_ROWS + 1].copy()
