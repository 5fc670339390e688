"""Goes through a function's statements and writes their LLVM code. Every call is inlined."""

import inspect
import operator as op
from dataclasses import replace
from types import CellType, FunctionType, MethodType
from typing import Any, NamedTuple

from numba.core import ir

from evolvarium.kernels.fingerprint import is_a_librarys, is_ours, python_function
from evolvarium.kernels.rules import library
from evolvarium.kernels.rules.calls import Calls, advice_on, is_pure
from evolvarium.kernels.rules.errors import PYTHONS_ERRORS, Refusal, Site
from evolvarium.kernels.rules.flow import Flow, Path, Variables
from evolvarium.kernels.rules.operations import NO_LISTS, ONE_AT_A_TIME
from evolvarium.kernels.rules.program import END, RESULT, Program, program_of
from evolvarium.kernels.rules.values import (
    Array,
    Closure,
    Coming,
    Composite,
    Generator,
    Number,
    Value,
    is_known,
    varies,
)

DEEPEST_CALLS = 24


class Frame(NamedTuple):
    program: Program
    function: Any
    free: dict[str, Value]
    arguments: list[Value]
    combine: Value  # what takes a generator's items


class _AlwaysRaises(Exception):
    """A call does not return, so nothing after it is reached."""


class Translator(Calls):
    def call(self, callee: Value, /, *arguments: Value, **keywords: Value) -> Value:
        if isinstance(callee, MethodType) and not is_a_librarys(callee.__func__):
            callee = Closure(callee.__func__, arguments=(callee.__self__,))
        if isinstance(callee, Closure):
            return self._call_closure(callee, arguments, keywords)
        if not callable(callee):
            raise Refusal("This is no function, so it cannot be called.")
        if callee is library.fold and isinstance(arguments[1], Generator):
            combine, items, start = arguments
            return self._inline(items.closure, items.closure.arguments, combine, start)
        if callee in library.SUBSTITUTES:
            if callee in library.OF_NUMBERS and any(isinstance(one, Array) for one in arguments):
                raise Refusal(ONE_AT_A_TIME)
            return self.call(library.SUBSTITUTES[callee], *arguments, **keywords)
        if primitive := self.primitive(callee):
            return primitive(*arguments, **keywords)
        if isinstance(callee, type) and hasattr(callee, "_fields"):
            return callee(*arguments, **keywords)
        if is_pure(callee) and is_known((*arguments, *keywords.values())):
            return self.imported(callee(*arguments, **keywords))
        if function := python_function(callee):
            return self._call_closure(Closure(function), arguments, keywords)
        raise Refusal(advice_on(callee))

    def _call_closure(self, closure: Closure, given: tuple[Value, ...], named: Any) -> Value:
        function, given = closure.function, (*closure.arguments, *given)
        if function.__code__.co_flags & inspect.CO_GENERATOR:
            if function.__code__.co_name != "<genexpr>":
                raise Refusal("A function that yields cannot be compiled. Use a plain loop.")
            return Generator(replace(closure, arguments=given))
        try:
            bound = inspect.signature(function, follow_wrapped=False).bind(*given, **named)
        except TypeError as error:
            raise Refusal(f"The arguments of this call do not fit: {error}.") from None
        bound.apply_defaults()
        return self._inline(closure, tuple(map(self.imported, bound.arguments.values())))

    def _inline(
        self,
        closure: Closure,
        arguments: tuple[Value, ...],
        combine: Value = None,
        start: Value = None,
    ) -> Value:
        machine, function = self.machine, closure.function
        code, mask = function.__code__, machine.mask
        if len(machine.sites) > DEEPEST_CALLS:
            raise Refusal("A function that calls itself cannot be compiled. Use a loop.")
        machine.sites.append(Site(code.co_filename, code.co_firstlineno, code.co_name))
        free = closure.free or [self.imported(c.cell_contents) for c in function.__closure__ or ()]
        names = dict(zip(code.co_freevars, free, strict=True))
        frame = Frame(program_of(code), function, names, list(arguments), combine)
        flow = Flow(machine, frame.program, lambda path: self._run_block(frame, path))
        whole = Path(frame.program.entry, True, mask, {RESULT: start})
        returns = flow.region(whole)
        result = flow.merged(returns, whole).variables[RESULT] if returns else None
        machine.mask = mask
        machine.sites.pop()
        if not returns and machine.sites:
            raise _AlwaysRaises
        return result

    def _run_block(self, frame: Frame, path: Path) -> list[Path]:
        machine, program = self.machine, frame.program
        machine.mask = path.mask
        variables = {
            name: self.item_at(own.sequence, own.position) if isinstance(own, Coming) else own
            for name, own in path.variables.items()
        }
        *statements, last = program.blocks[path.target].body
        if path.target in program.doomed:
            self._raise(frame, statements, last, variables)
            return []
        try:
            for statement in statements:
                self._run(frame, statement, variables)
        except _AlwaysRaises:
            return []
        self._note_line(last)

        def onward(target: int, taken: Value = True, mask: Value = path.mask) -> Path:
            live = {name: own for name, own in variables.items() if name in program.live[target]}
            return Path(target, taken, mask, live)

        if isinstance(last, ir.Return):
            if not program.is_generator:
                variables[RESULT] = _read(variables, last.value)
            return [onward(END)]
        if isinstance(last, ir.Jump):
            return [onward(last.target)]
        holds = self.truth(_read(variables, last.cond))
        if not isinstance(holds, Number):
            return [onward(last.truebr if holds else last.falsebr)]
        ways = (last.truebr, holds), (last.falsebr, machine.opposite(holds))
        if not varies(holds):
            return [onward(target, taken) for target, taken in ways]
        return [onward(target, True, machine.narrowed(lanes)) for target, lanes in ways]

    def _raise(self, frame: Frame, statements: list[Any], last: Any, variables: Variables) -> None:
        """The message is kept if it is a constant."""
        try:
            depth = len(self.machine.sites)
            for statement in statements:
                self._run(frame, statement, variables)
            error = _read(variables, last.exception) if getattr(last, "exception", None) else None
        except (Refusal, _AlwaysRaises, *PYTHONS_ERRORS):
            del self.machine.sites[depth:]
            error = None
        self._note_line(last)
        reason = str(error) if isinstance(error, BaseException) else ""
        self.machine.fault(True, reason or "This line raised an error.")

    def _note_line(self, statement: Any) -> None:
        sites = self.machine.sites
        sites[-1] = sites[-1]._replace(line=statement.loc.line or sites[-1].line)

    def _run(self, frame: Frame, statement: Any, variables: Variables) -> None:
        self._note_line(statement)
        match statement:
            case ir.Assign(target=target):
                value = variables[target.name] = self._value(frame, statement.value, variables)
                self.machine.operations += isinstance(value, Number)
                is_kept = target.name[0] != "$" and not is_ours(frame.function)
                if isinstance(value, Generator) and is_kept:
                    raise Refusal("Put a generator expression straight into sum(), min() or max().")
            case ir.SetItem(target=target, index=index, value=value):
                self.set_item(*(_read(variables, each) for each in (target, index, value)))
            case ir.SetAttr(target=target, value=value):
                owner, new = _read(variables, target), _read(variables, value)
                self.set_attribute(owner, statement.attr, new)
            case _:
                raise Refusal("This kind of statement cannot be compiled.")

    def _value(self, frame: Frame, source: Any, variables: Variables) -> Value:
        match source:
            case ir.Var():
                return _read(variables, source)
            case ir.Arg():
                return frame.arguments[source.index]
            case ir.Const():
                return tuple(source.value) if isinstance(source.value, frozenset) else source.value
            case ir.FreeVar():
                return frame.free[source.name]
            case ir.Global(name=name):
                # numba also makes up globals, such as `bool` for a condition.
                if name in frame.program.code.co_names and name in frame.function.__globals__:
                    return self.imported(frame.function.__globals__[name])
                if source.value is ir.UNDEFINED:
                    raise Refusal(f"The name '{name}' is not defined.")
                return source.value
            case ir.Yield():
                item = _read(variables, source.value)
                variables[RESULT] = self.call(frame.combine, variables[RESULT], item)
                return None
        return self._expression(frame, source, variables)

    def _expression(self, frame: Frame, source: Any, variables: Variables) -> Value:
        def of(variable: Any) -> Value:
            return _read(variables, variable)

        match source.op:
            case "binop":
                return self.binary(source.fn, of(source.lhs), of(source.rhs))
            case "inplace_binop":
                return self.binary(source.immutable_fn, of(source.lhs), of(source.rhs))
            case "unary":
                return self.unary(source.fn, of(source.value))
            case "call":
                more = self.unpacked(of(source.vararg)) if source.vararg else ()
                given = [*map(of, source.args), *more]
                return self.call(of(source.func), *given, **{k: of(v) for k, v in source.kws})
            case "getattr":
                return self.get_attribute(of(source.value), source.attr)
            case "getitem":
                return self.get_item(of(source.value), of(source.index))
            case "static_getitem":
                return self.get_item(of(source.value), source.index)
            case "build_tuple" | "build_list" | "build_set":
                return tuple(map(of, source.items))
            case "cast":
                return of(source.value)
            case "getiter":
                return self.cursor(of(source.value))
            case "iternext":
                cursor = of(source.value)
                following = self.binary(op.add, cursor.position, 1)
                variables[source.value.name] = replace(cursor, position=following)
                exists = self.binary(op.lt, cursor.position, cursor.length)
                return Coming(cursor.sequence, cursor.position), exists
            case "pair_first" | "pair_second":
                return of(source.value)[source.op == "pair_second"]
            case "exhaust_iter":
                if len(items := self.unpacked(of(source.value))) != source.count:
                    raise Refusal(f"The right side holds {len(items)} values, not {source.count}.")
                return items
            case "make_function":
                return _nested(frame, source, of)
            case "undef" | "null":
                return _Unset()
        raise Refusal(NO_LISTS if source.op == "build_map" else "This cannot be compiled.")


class _Unset(Composite):
    """What Python puts aside for a comprehension's variable."""


def _read(variables: Variables, variable: Any) -> Value:
    if variable.name not in variables:
        raise Refusal(
            f"'{variable.unversioned_name}' is not set on every path to this line. "
            "Give it a value before the `if` or the loop that sets it."
        )
    return variables[variable.name]


def _nested(frame: Frame, source: Any, of: Any) -> Closure:
    """Its free variables are copied, which is right only for what is called at once."""
    code, defaults = source.code, source.defaults
    if code.co_freevars and code.co_name != "<genexpr>":
        raise Refusal(
            f"A function inside a rule cannot use the rule's variables, such as "
            f"'{code.co_freevars[0]}'. Pass them as arguments."
        )
    if defaults is not None:
        defaults = tuple(map(of, defaults)) if isinstance(defaults, tuple) else of(defaults)
    cells = tuple(CellType(None) for _ in code.co_freevars)
    function = FunctionType(code, frame.function.__globals__, None, defaults, cells)
    return Closure(function, of(source.closure) if source.closure else ())
