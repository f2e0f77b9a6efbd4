"""Notices a store that went backwards, was emptied or is damaged, and makes up for what it can."""
