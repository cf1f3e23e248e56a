"""Put the memory allocator in the state of a long-running process."""

import numpy as np

MAX_HEAP_BLOCK_BYTES = 31 * 2**20


def warm_up_allocator() -> None:
    """Free one large block, after which glibc keeps smaller ones instead of unmapping them.

    Otherwise a call's page faults depend on what its process has freed before, and can double its
    duration.
    """
    np.empty(MAX_HEAP_BLOCK_BYTES, np.uint8)
