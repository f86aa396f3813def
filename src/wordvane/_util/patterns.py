"""Regular expressions that are compiled only when they are needed."""

import re
from functools import cache


@cache
def compile_once(source: str) -> re.Pattern[str]:
    """Compile a regular expression on first use, since large character classes are slow to compile."""
    return re.compile(source)
