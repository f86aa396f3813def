"""A bounded cache whose new values are worked out many at a time."""

from collections.abc import Callable, Sequence
from itertools import compress, repeat
from operator import is_
from typing import Any

_MAX_KEPT_LENGTH = 40  # a longer string, such as a line of raw Chinese, is unlikely to come again


class BatchCache:
    """The values of keys such as words, as bytes. When it is full it starts again. Threads may share one.

    Args:
        work_out: What returns the values of distinct keys.
        max_entries: The most to keep.
    """

    def __init__(self, work_out: Callable[..., list[bytes]], max_entries: int) -> None:
        self._work_out = work_out
        self._max_entries = max_entries
        self._values: dict[Any, bytes] = {}

    def joined(self, keys: Sequence[Any]) -> bytes:
        """Return the keys' values end to end."""
        try:
            return b"".join(map(self._values.get, keys))  # type: ignore[arg-type]
        except TypeError:  # one is None
            pass
        return b"".join(self.values(keys))

    def values(self, keys: Sequence[Any], **options: Any) -> list[bytes]:
        """Return each key's value, and keep those that are new. The options are for `work_out`."""
        values: list[Any] = list(map(self._values.get, keys))
        new: dict[Any, Any] = dict.fromkeys(compress(keys, map(is_, values, repeat(None))))
        if not new:
            return values
        if len(self._values) + len(new) > self._max_entries:
            self._values = {}
        kept = self._values if len(new) <= self._max_entries else {}
        for key, value in zip(new, self._work_out(list(new), **options), strict=True):
            new[key] = value
            if not isinstance(key, str) or len(key) <= _MAX_KEPT_LENGTH:
                kept[key] = value
        return list(map(new.get, keys, values))
