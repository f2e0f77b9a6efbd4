"""What every server needs, written once."""

# Here, the command line has it without loading a server.
MAX_STALENESS_SECONDS = 24 * 3600
