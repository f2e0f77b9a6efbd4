"""The default method, a stacked model: base scores pick candidate languages, and a forest judges each."""
