"""Detects a store that was rolled back, emptied or damaged, and repairs what it can."""
