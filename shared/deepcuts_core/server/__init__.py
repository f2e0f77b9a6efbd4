"""What every server needs, written once."""

# Defaults of `deepcuts serve`. Here, the command line has them without loading a server.
MAX_WAIT_SECONDS = 0.5
MAX_CONNECTION_SECONDS = 60
MAX_STALENESS_SECONDS = 24 * 3600
