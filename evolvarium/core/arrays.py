"""Names for the kinds of arrays."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Record: TypeAlias = Any  # one element of a structured array; kernels read its fields as attributes
Records: TypeAlias = Any  # a structured array
Array: TypeAlias = NDArray[Any]
Fields: TypeAlias = dict[str, Any]  # name: dtype, or (dtype, shape)
