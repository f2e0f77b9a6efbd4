"""A typed client for every service. It returns the messages that `protos/` documents."""

from deepcuts.client.base import DEFAULT_TIMEOUT_SECONDS
from deepcuts.client.browsing import BrowsingCalls
from deepcuts.client.editing import EditingCalls
from deepcuts.client.languages import LanguageCalls
from deepcuts.client.recommending import (
    AlgorithmName,
    IntentName,
    RecommenderCalls,
    algorithm_value,
    intent_value,
)
from deepcuts.client.scoring import EvaluationCalls

__all__ = [
    "DEFAULT_TIMEOUT_SECONDS",
    "AlgorithmName",
    "Client",
    "IntentName",
    "algorithm_value",
    "intent_value",
]


class Client(RecommenderCalls, EvaluationCalls, LanguageCalls, BrowsingCalls, EditingCalls):
    """Calls all four services. It is safe to share between threads.

    A call that fails raises `deepcuts.errors.DeepcutsError` or a subclass of it.
    Every read shows the edits that this client has made, whichever replica answers.
    """
