"""Lists and arrays that users can see but not change, since others depend on their order."""

from typing import Any, NoReturn, TypeVar

from numpy.typing import NDArray

from wordvane.errors import SettingsError

Item = TypeVar("Item")


class FrozenList(list[Item]):
    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise SettingsError(
            "This list is read-only, as its order belongs to the rows. Copy it with list() or sorted()."
        )

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self),)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
