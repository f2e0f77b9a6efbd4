"""The default method: per-language evidence, judged one candidate language at a time."""
