"""The thesis's pipeline as its readers would write it: Lingua and scikit-learn, in process."""

from collections.abc import Sequence

from lingua import LanguageDetectorBuilder
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer

from deepcuts import Song
from deepcuts_language.text.tokenising import without_general_words


class ThesisPipeline:
    """It has the features that a song sent inline has, and one thread, like a server's call."""

    def __init__(self, songs: Sequence[Song], languages: Sequence[str]) -> None:
        self._detector = LanguageDetectorBuilder.from_all_languages().with_preloaded_language_models().build()
        self._columns = DictVectorizer(sparse=False)
        features = self._columns.fit_transform(map(self._values, songs))
        self._forest = RandomForestClassifier(150, n_jobs=-1, random_state=0).fit(features, languages)
        self._forest.set_params(n_jobs=1)

    def _values(self, song: Song) -> dict[str, float]:
        values = {f"genre {genre}": 1.0 for genre in song.genres}
        for field, text in (("title", song.title), ("album", song.album)):
            if text := without_general_words(text):
                best = self._detector.compute_language_confidence_values(text)[0]
                values[f"{field} {best.language.name}"] = best.value
        return values

    def predict(self, songs: Sequence[Song]) -> object:
        return self._forest.predict_proba(self._columns.transform(map(self._values, songs)))
