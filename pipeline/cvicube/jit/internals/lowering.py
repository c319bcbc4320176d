"""Short LLVM code for what kernels are made of: loops over ranges, items of arrays, lengths and arithmetic.

Numba's own code for these is general and several times as long, and each later step of compiling pays for its length.
"""

import operator
from functools import reduce
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.lowering import Lower

from cvicube.jit.addresses import address

NUMBERS = {types.int64, types.float64}
_ARITHMETIC = {operator.add: "add", operator.sub: "sub", operator.mul: "mul"}
_COMPARISONS = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">=", operator.eq: "=="}
_EXTREMES = {min: "<", max: ">"}


class ShortLowering(Lower):
    """Whatever it does not know, it leaves to Numba."""

    def lower_expr(self, kind: Any, expr: Any) -> Any:
        if expr.op in ("getiter", "iternext", "pair_first", "pair_second", "getattr"):
            owner = self.typeof(expr.value.name)
            if expr.op == "getiter" and owner == types.range_state64_type:
                return self._start_range(kind, expr.value)
            if expr.op == "iternext" and owner == types.range_iter64_type:
                return self._step_range(kind, expr.value)
            if isinstance(owner, types.Pair) and owner.first_type in NUMBERS:
                return self._field(expr.value, expr.op.removeprefix("pair_"))
            if expr.op == "getattr" and expr.attr == "shape" and isinstance(owner, types.Array):
                return self._field(expr.value, "shape")
        return super().lower_expr(kind, expr)

    def lower_binop(self, kind: Any, expr: Any, function: Any) -> Any:
        signature = self.fndesc.calltypes[expr]
        left, right = signature.args
        if function is operator.pow and left == types.float64 and self.typeof(expr.rhs.name) == types.literal(2):
            return self.builder.fmul(base := self._cast_var(expr.lhs, left), base)
        if left != right or left not in NUMBERS or not (function in _ARITHMETIC or function in _COMPARISONS):
            return super().lower_binop(kind, expr, function)
        a, b = self._cast_var(expr.lhs, left), self._cast_var(expr.rhs, right)
        if function in _COMPARISONS:
            value = self._compare(left, _COMPARISONS[function], a, b)
        elif left == types.int64:
            value = getattr(self.builder, _ARITHMETIC[function])(a, b, flags=["nsw"])
        else:
            value = getattr(self.builder, f"f{_ARITHMETIC[function]}")(a, b)
        return self.context.cast(self.builder, value, signature.return_type, kind)

    def _lower_call_normal(self, function: Any, expr: Any, signature: Any) -> Any:
        called, kinds, kind = getattr(function, "typing_key", None), signature.args, signature.return_type
        if called is range and kind == types.range_state64_type:
            given = [self._cast_var(argument, types.int64) for argument in expr.args]
            start, stop, step, *_ = *[cgutils.intp_t(0)] * (len(given) == 1), *given, cgutils.intp_t(1)
            return self._struct(kind, start=start, stop=stop, step=step)
        if called is len and isinstance(kinds[0], types.Array):
            return self.builder.extract_value(self._field(expr.args[0], "shape"), 0)
        if called is int and kinds[0] in NUMBERS:
            return self._cast_var(expr.args[0], kind)
        if called in _EXTREMES and kind in NUMBERS and set(kinds) == {kind}:
            values = [self._cast_var(argument, kind) for argument in expr.args]
            return reduce(lambda a, b: self.builder.select(self._compare(kind, _EXTREMES[called], b, a), b, a), values)
        return super()._lower_call_normal(function, expr, signature)

    def lower_getitem(self, kind: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if not self._is_plain(array, index):
            return super().lower_getitem(kind, expr, array, index, signature)
        start, found = self._address(array, index), signature.return_type
        value = self._part(found, array, start) if isinstance(found, types.Array) else self.builder.load(start)
        return self.context.cast(self.builder, value, found, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        whole = self.typeof(array.name)
        if not self._is_plain(array, index) or len(self._index_kinds(index)) < whole.ndim:
            return super().lower_setitem(array, index, value, signature)
        return self.builder.store(self._cast_var(value, whole.dtype), self._address(array, index))

    def alloca(self, name: str, kind: Any) -> Any:
        """Numba also works out the variable's size, for a debugger."""
        return cgutils.alloca_once(self.builder, self.context.get_value_type(kind), zfill=False)

    def delvar(self, name: str) -> None:
        if self.context.data_model_manager[self.typeof(name)].contains_nrt_meminfo():
            super().delvar(name)

    def _start_range(self, kind: Any, state: Any) -> Any:
        position = cgutils.alloca_once(self.builder, cgutils.intp_t)
        self.builder.store(self._field(state, "start"), position)
        return self._struct(kind, iter=position, stop=self._field(state, "stop"), step=self._field(state, "step"))

    def _step_range(self, kind: Any, iterator: Any) -> Any:
        position, stop, step = (self._field(iterator, name) for name in ("iter", "stop", "step"))
        builder, i = self.builder, self.builder.load(position)
        builder.store(builder.add(i, step, flags=["nsw"]), position)
        is_rising = builder.icmp_signed(">", step, step.type(0))
        goes_on = builder.select(is_rising, builder.icmp_signed("<", i, stop), builder.icmp_signed(">", i, stop))
        return self._struct(kind, first=i, second=goes_on)

    def _is_plain(self, array: Any, index: Any) -> bool:
        """Whether integers alone index a contiguous array of numbers."""
        whole = self.typeof(array.name)
        is_usual = isinstance(whole, types.Array) and whole.layout == "C" and whole.aligned and whole.dtype in NUMBERS
        return is_usual and all(isinstance(kind, types.Integer) for kind in self._index_kinds(index))

    def _index_kinds(self, index: Any) -> list[Any]:
        kind = self.typeof(index.name)
        return list(kind.types) if isinstance(kind, types.Tuple | types.UniTuple) else [kind]

    def _address(self, array: Any, index: Any) -> Any:
        value, kinds = self.loadvar(index.name), self._index_kinds(index)
        is_tuple = isinstance(self.typeof(index.name), types.Tuple | types.UniTuple)
        parts = cgutils.unpack_tuple(self.builder, value, len(kinds)) if is_tuple else [value]
        return address(self.context, self.builder, self.typeof(array.name), self.loadvar(array.name), kinds, parts)

    def _part(self, kind: Any, array: Any, start: Any) -> Any:
        """Return the view of an array's last axes that begins at `start`."""
        fields = {name: self._field(array, name) for name in ("meminfo", "parent", "itemsize")}
        for name in ("strides", "shape"):
            lengths = cgutils.unpack_tuple(self.builder, self._field(array, name))[-kind.ndim :]
            fields[name] = cgutils.pack_array(self.builder, lengths)
        part = self._struct(kind, data=start, nitems=reduce(self.builder.mul, lengths), **fields)
        self.incref(kind, part)
        return part

    def _compare(self, kind: Any, symbol: str, a: Any, b: Any) -> Any:
        return (self.builder.icmp_signed if kind == types.int64 else self.builder.fcmp_ordered)(symbol, a, b)

    def _field(self, variable: Any, name: str) -> Any:
        model = self.context.data_model_manager[self.typeof(variable.name)]
        return model.get(self.builder, self.loadvar(variable.name), name)

    def _struct(self, kind: Any, **fields: Any) -> Any:
        model, value = self.context.data_model_manager[kind], self.context.get_constant_null(kind)
        for name, field in fields.items():
            value = model.set(self.builder, value, field, name)
        return value
