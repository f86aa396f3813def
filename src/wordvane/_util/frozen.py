"""Lists and arrays that users can see but not change, since others depend on their order."""

from typing import Any, NoReturn, TypeVar

from numpy.typing import NDArray

from wordvane.errors import SettingsError

Item = TypeVar("Item")


class FrozenList(list[Item]):
    """A list whose changing methods raise. Unlike a tuple, it still equals an ordinary list and prints as one."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise SettingsError(
            "This list is read-only, as its order belongs to the rows. Copy it with list() or sorted()."
        )

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it as a call of the constructor, since pickle would otherwise fill it with `extend`."""
        return type(self), (list(self),)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a view of the array that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view
