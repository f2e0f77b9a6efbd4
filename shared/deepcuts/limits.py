"""The stated limits on input. `docs/api.md` lists them for users."""

ID_LENGTH = 512
TEXT_LENGTH = 4096
LYRICS_LENGTH = 100_000
LABELS_PER_TRACK = 10_000
EMBEDDING_LENGTH = 4096
# In one call: the tracks times the values.
ATTRIBUTE_CHANGES = 250_000
PLAYS = 2**31 - 1
YEAR = 9999
BATCH_SIZE = 10_000
SEEDS = 10_000
PAGE_SIZE = 1000
QUERY_LENGTH = 1000
MESSAGE_BYTES = 64 * 2**20
# In a request over HTTP, counted by its commas and opening brackets.
JSON_VALUES = 5_000_000
QUERY_SEEDS = 100
BATCH_TRACKS = 500_000
# In a batch whose results share no track.
DISTINCT_REQUESTS, DISTINCT_TRACKS = 100, 10_000
VARIANT_LENGTH = 64
SEED_TRACKS = 20_000
# Over the listeners of a request that names several. One listener may have any number.
LISTENER_TRACKS = 2_000_000
PAGING_DEPTH = 5000
COMPARED_VARIANTS = 100
SCORED_TRACKS = 2_000_000
# A line of a text file, or one object of a JSON document.
RECORD_BYTES = 16 * 2**20
