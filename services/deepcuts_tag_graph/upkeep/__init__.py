"""Builds, publishes and collects snapshots."""
