"""What a task or a controller may offer to the commands that show and explain it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

# By title, a function from an `analysis.Explanation` to a matplotlib figure and its caption.
# "module:function" names one that is imported only when it is needed.
type Analyses = Mapping[str, Callable[[Any], tuple[Any, str]] | str]


class Demo(NamedTuple):
    """What `evolvarium demo NAME` plays. Give it to a task's or a method's class as `demo`.

    Attributes:
        policy: a policy, or anything that `load` takes.
        options: the task's; none by default.
    """

    policy: Any
    options: Mapping[str, Any] = {}


def offered(policy: Any, name: str) -> dict[str, Any]:
    """A policy's `state()`, `analyses()` or `ablations()`. It need have none of them."""
    offer = getattr(policy, name, None)
    return dict(offer()) if callable(offer) else {}
