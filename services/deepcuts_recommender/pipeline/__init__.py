"""The steps of one request. `recommend.py` runs them in order."""
