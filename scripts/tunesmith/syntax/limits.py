"""What extraction refuses. Each limit lies far above real use."""

MAX_FILE_BYTES = 8 << 20  # also for a file with its includes
MAX_PROSE_BYTES = 128 << 20
MAX_INCLUDE_DEPTH = 64
MAX_INCLUDES = 10_000
MAX_CONDITION_DEPTH = 128
MAX_SIBLINGS = 16
MAX_STRUCT_MEMBERS = 4096
PARSE_SECONDS = 5  # of processor time, for each call of the compiler
PARSE_BYTES = 1 << 30


class RefusedError(Exception):
    """One file is left out, and the others go on."""
