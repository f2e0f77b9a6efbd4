"""The classifiers (default, thesis and untrained), their inputs, and how their output becomes an answer."""
