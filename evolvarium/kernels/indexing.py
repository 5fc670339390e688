"""Short LLVM code for fields and whole-number indices, which are most of a kernel.

numba copies an array's description through the stack at each use. That takes longer to write,
and to optimise away again, than all the rest.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.lowering import Lower
from numba.np.arrayobj import load_item, store_item

intp = cgutils.intp_t


class DirectIndexing(Lower):
    def lower_expr(self, result_type: Any, expression: Any) -> Any:
        if expression.op == "getattr":
            record, name = self.typeof(expression.value.name), expression.attr
            is_field = isinstance(record, types.Record) and record.aligned
            if is_field and isinstance(result_type, types.NestedArray):
                item = self.context.get_data_type(result_type.dtype)
                owner = self.loadvar(expression.value.name)
                data = cgutils.get_record_member(self.builder, owner, record.offset(name), item)
                return self._view(result_type, data, [*map(intp, result_type.shape)])
        return super().lower_expr(result_type, expression)

    def lower_getitem(self, result_type: Any, expression: Any, *operands: Any) -> Any:
        array, index, signature = operands
        if not self._is_direct(array, index):
            return super().lower_getitem(result_type, expression, *operands)
        address, shape = self._locate(array, index)
        if shape:
            item = self._view(signature.return_type, address, shape)
        else:
            item = load_item(self.context, self.builder, self.typeof(array.name), address)
        return self.context.cast(self.builder, item, signature.return_type, result_type)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> None:
        kind = self.typeof(array.name)
        if self._is_direct(array, index) and len(self._axes(index)) == kind.ndim:
            given = self._cast_var(value, signature.args[2])
            item = self.context.cast(self.builder, given, signature.args[2], kind.dtype)
            store_item(self.context, self.builder, kind, item, self._locate(array, index)[0])
        else:
            super().lower_setitem(array, index, value, signature)

    def _axes(self, index: Any) -> list[Any]:
        kind = self.typeof(index.name)
        return list(kind) if isinstance(kind, types.BaseTuple) else [kind]

    def _is_direct(self, array: Any, index: Any) -> bool:
        kind = self.typeof(array.name)
        return (
            isinstance(kind, types.Array)
            and kind.layout == "C"
            and all(isinstance(axis, types.Integer) for axis in self._axes(index))
            and not self.context.enable_boundscheck
        )

    def _locate(self, array: Any, index: Any) -> tuple[Any, list[Any]]:
        """The address, and the lengths of the axes that are left."""
        builder, kind, value = self.builder, self.typeof(array.name), self.loadvar(array.name)
        position = self.context.data_model_manager[kind].get_field_position
        if isinstance(kind, types.NestedArray):
            shape = [*map(intp, kind.shape)]
        else:
            shape = [
                builder.extract_value(value, [position("shape"), at]) for at in range(kind.ndim)
            ]
        given = self.loadvar(index.name)
        places = (
            [given] if isinstance(given.type, ir.IntType) else cgutils.unpack_tuple(builder, given)
        )
        address = builder.extract_value(value, position("data"))
        for at, (axis, place) in enumerate(zip(self._axes(index), places, strict=True)):
            place = self.context.cast(builder, place, axis, types.intp)
            if axis.signed:
                is_from_end = builder.icmp_signed("<", place, intp(0))
                place = builder.select(is_from_end, builder.add(place, shape[at]), place)
            address = builder.gep(address, [self._product(place, *shape[at + 1 :])])
        return address, shape[len(places) :]

    def _view(self, kind: Any, data: Any, shape: list[Any]) -> Any:
        size = intp(self.context.get_abi_sizeof(self.context.get_data_type(kind.dtype)))
        strides = [self._product(size, *shape[at + 1 :]) for at in range(len(shape))]
        axes = ir.ArrayType(intp, len(shape))
        parts = {
            "nitems": self._product(*shape),
            "itemsize": size,
            "data": data,
            "shape": self._joined(axes, dict(enumerate(shape))),
            "strides": self._joined(axes, dict(enumerate(strides))),
        }
        model = self.context.data_model_manager[kind]
        placed = {model.get_field_position(name): part for name, part in parts.items()}
        return self._joined(model.get_value_type(), placed)

    def _joined(self, kind: Any, parts: dict[int, Any]) -> Any:
        """A structure or array with these parts, and zeros elsewhere."""
        known = {at: part for at, part in parts.items() if isinstance(part, ir.Constant)}
        whole = kind([known.get(at) for at in range(len(kind))])
        for at in sorted(parts.keys() - known.keys()):
            whole = self.builder.insert_value(whole, parts[at], at)
        return whole

    def _product(self, first: Any, *others: Any) -> Any:
        for other in others:
            are_known = isinstance(first, ir.Constant) and isinstance(other, ir.Constant)
            first = (
                intp(first.constant * other.constant)
                if are_known
                else self.builder.mul(first, other)
            )
        return first
