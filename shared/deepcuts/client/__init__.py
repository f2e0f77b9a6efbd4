"""Typed clients for every service. They return the messages that `protos/` documents.

A new call is an `async def` in its service's file, and one line in `blocking.py`.
"""

from deepcuts.client.asynchronous import AsyncClient
from deepcuts.client.base import DEFAULT_TIMEOUT_SECONDS
from deepcuts.client.blocking import Client
from deepcuts.client.recommending import AlgorithmName, IntentName, algorithm_value, intent_value

__all__ = [
    "DEFAULT_TIMEOUT_SECONDS",
    "AlgorithmName",
    "AsyncClient",
    "Client",
    "IntentName",
    "algorithm_value",
    "intent_value",
]
