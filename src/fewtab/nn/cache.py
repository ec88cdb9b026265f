"""A least-recently-used cache that is bounded in bytes."""

from collections.abc import Callable, Hashable
from typing import Any

from cachetools import LRUCache

MB = 1 << 20
_ENTRY_BYTES = 400  # the cache's bookkeeping, a small key and the objects around a value


def byte_cache(limit: int, size_of: Callable[[Any], int]) -> LRUCache[Any, Any]:
    """Holds up to `limit` bytes. A larger value is kept too, but alone: it is the likeliest to be needed next."""
    return LRUCache(limit, lambda value: min(limit, _ENTRY_BYTES + size_of(value)))


def get_or_make[V](cache: LRUCache[Any, V], key: Hashable, make: Callable[[], V]) -> V:
    """The cached value of `key`, or else the result of `make`, which is then cached."""
    if key in cache:
        return cache[key]
    value = cache[key] = make()
    return value
