"""Moves a trained model between stores as a file."""
