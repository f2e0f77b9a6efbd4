"""The Million Song Dataset's files, as they are published."""
