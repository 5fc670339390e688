"""Names for the kinds of arrays."""

from typing import Any

from numpy.typing import NDArray

type Record = Any  # one element of a structured array; kernels read its fields as attributes
type Records = Any  # a structured array
type Array = NDArray[Any]
type Fields = dict[str, Any]  # name: dtype, or (dtype, shape)
