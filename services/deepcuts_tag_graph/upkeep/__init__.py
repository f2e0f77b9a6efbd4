"""Builds, publishes and garbage-collects snapshots."""
