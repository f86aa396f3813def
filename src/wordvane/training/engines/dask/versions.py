"""Checking that the scheduler and the workers run the same code as the client."""

import hashlib
import sys
from importlib import metadata
from pathlib import Path

from wordvane import version
from wordvane.errors import ClusterError

Versions = dict[str, str]  # by the name of the package


def installed_versions() -> Versions:
    """Return this process's versions of all that the processes of a run must have in common."""
    package = Path(version.__file__).parent
    sources = b"".join(path.read_bytes() for path in sorted(package.rglob("*.py")))
    return {
        "wordvane": f"{version.__version__} (sources {hashlib.sha256(sources).hexdigest()[:8]})",
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "NumPy": metadata.version("numpy").rsplit(".", 1)[0],
        "Dask": metadata.version("distributed"),
    }


def require_same_versions(process: str, theirs: Versions | Exception, ours: Versions) -> None:
    """Raise `ClusterError` unless another process has our versions.

    Args:
        process: Its name, as the subject of a sentence.
        theirs: What `installed_versions` returned or raised in it.
        ours: What it returns here.
    """
    advice = "Give every machine the same environment."
    if isinstance(theirs, Exception):
        raise ClusterError(f"{process} does not have this wordvane ({theirs}). {advice}")
    for name in ours:
        if theirs.get(name) != ours[name]:
            raise ClusterError(f"{process} has {name} {theirs.get(name)}, and this machine has {ours[name]}. {advice}")
