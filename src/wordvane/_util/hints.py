"""Hints for slips of the pen, and for the names that gensim and fastText users reach for."""

from collections.abc import Callable, Collection, Iterable
from functools import wraps
from inspect import CO_VARKEYWORDS, unwrap
from types import FunctionType
from typing import Any, TypeVar, cast

from wordvane.errors import UnknownKeywordError

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

_MAX_KEYWORDS_LISTED = 12

# Other libraries' keywords, by ours. One of them is suggested only where the function takes ours.
_THEIR_KEYWORDS = {
    "k": ("topn", "top_n", "topk", "top_k", "top", "n", "N", "num", "n_neighbors"),
    "threads": ("workers", "thread", "n_jobs", "n_threads", "num_threads", "num_workers", "use_multiprocessing"),
    "dim": ("vector_size", "size", "dimensions", "dimension", "n_components", "embedding_dim", "factors"),
    "epochs": ("epoch", "iter", "iterations", "n_epochs", "num_epochs", "max_iter"),
    "lr": ("alpha", "learning_rate"),
    "final_lr": ("min_alpha",),
    "window": ("ws", "window_size"),
    "negatives": ("negative", "neg"),
    "min_count": ("minCount", "min_freq", "min_df"),
    "min_n": ("minn",),
    "max_n": ("maxn",),
    "buckets": ("bucket",),
    "sample": ("t", "subsample"),
    "noise_exponent": ("ns_exponent",),
    "loss": ("hs",),
    "method": ("sg", "model", "algorithm"),
    "source": ("sentences", "corpus", "corpus_file", "input", "texts"),
    "query": ("positive", "word", "key", "vector"),
    "minus": ("negative", "exclude"),
    "among": ("restrict_vocab", "candidates", "items"),
    "seed": ("random_state",),
    "progress": ("verbose", "show_progress", "show_progress_bar", "callbacks"),
    "normalize": ("normalize_embeddings", "norm", "post_normalize"),
    "threshold": ("min_similarity", "cutoff"),
}


def nearest_name(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that is spelt most like a wrong one, if any is near."""
    from difflib import get_close_matches  # here, since only mistakes need it

    near = get_close_matches(name, sorted(known), n=1, cutoff=0.7)
    return near[0] if near else None


def our_keyword(name: str, known: Collection[str]) -> str | None:
    """Return the known keyword that means what another library calls `name`, if there is one."""
    return next((ours for ours, theirs in _THEIR_KEYWORDS.items() if name in theirs and ours in known), None)


def unknown_keyword(function_name: str, name: str, known: Collection[str]) -> UnknownKeywordError:
    """Return the error for a keyword that a function does not take, with the one that was probably meant."""
    meant = our_keyword(name, known) or nearest_name(name, known)
    if meant:
        advice = f"Did you mean `{meant}`?"
    elif 0 < len(known) <= _MAX_KEYWORDS_LISTED:
        advice = f"It takes {', '.join(known)}."
    else:
        advice = f"Its help() lists what {function_name} takes."
    return UnknownKeywordError(f"{function_name} takes no {name}. {advice}")


def refuse_unknown_keywords(function_name: str, given: Iterable[str], known: Collection[str]) -> None:
    """Raise for the first of the given keywords that is not known."""
    for name in given:
        if name not in known:
            raise unknown_keyword(function_name, name, known)


def hints_keywords(function: Function) -> Function:
    """Let a public function answer a wrong keyword with a hint. Calls that are right pay for no check."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except TypeError:
            known = _keywords_of(function)
            if known is None:  # it judges its keywords itself, but is never called if an argument is missing
                known = _missing_arguments(function, len(args), kwargs)
                unknown = [name for name in kwargs if our_keyword(name, known) or nearest_name(name, known)]
            else:
                unknown = [name for name in kwargs if name not in known]
            if not unknown:
                raise
            function_name = type(args[0]).__name__ if function.__name__ == "__init__" else function.__name__
            raise unknown_keyword(function_name, unknown[0], known) from None

    return cast(Function, call)


def _keywords_of(function: Callable[..., Any]) -> list[str] | None:
    """Return the names of a function's parameters, or None if it takes any keyword."""
    code = unwrap(function).__code__  # which is far quicker to ask than `inspect.signature`
    if code.co_flags & CO_VARKEYWORDS:
        return None
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return [name for name in names if name not in ("self", "cls")]


def _missing_arguments(function: Callable[..., Any], positional: int, keywords: Collection[str]) -> list[str]:
    """Return the parameters without a default that so many positional arguments and these keywords leave open."""
    function = unwrap(function)
    required = function.__code__.co_argcount - len(function.__defaults__ or ())
    return [name for name in function.__code__.co_varnames[positional:required] if name not in keywords]


def hints_in_methods(kind: Class) -> Class:
    """Apply `hints_keywords` to a class's constructor, and to those of its own public methods that have options."""
    for name, member in list(vars(kind).items()):
        function = member.__func__ if isinstance(member, classmethod) else member
        is_public = name == "__init__" or not name.startswith("_")
        if not is_public or not isinstance(function, FunctionType):
            continue
        has_options = unwrap(function).__defaults__ or unwrap(function).__kwdefaults__
        if has_options and _keywords_of(function) is not None:
            hinting = hints_keywords(function)
            setattr(kind, name, classmethod(hinting) if isinstance(member, classmethod) else hinting)
    return kind
