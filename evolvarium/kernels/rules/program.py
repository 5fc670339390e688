"""A function's blocks, as numba reads them from its bytecode, and how they nest."""

import graphlib
import inspect
from functools import cache
from types import CellType, CodeType, FunctionType
from typing import Any

from numba.core import analysis, ir
from numba.core.compiler import run_frontend

from evolvarium.kernels.rules.errors import TO_DEBUG, Refusal

RESULT = "$result"  # a variable that is live everywhere
END = -1  # the label that a return goes to


class Program:
    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.is_generator = bool(code.co_flags & inspect.CO_GENERATOR)
        cells = tuple(CellType(None) for _ in code.co_freevars)
        self.blocks: dict[int, Any] = run_frontend(FunctionType(code, {}, closure=cells)).blocks
        _skip_shortcuts(self.blocks)
        graph = analysis.compute_cfg_from_blocks(self.blocks)
        uses = analysis.compute_use_defs(self.blocks)
        live = analysis.compute_live_map(graph, self.blocks, uses.usemap, uses.defmap)
        self.entry: int = graph.entry_point()
        self.live = {label: {RESULT, *names} for label, names in live.items()} | {END: {RESULT}}
        self.loops = {header: loop.body for header, loop in graph.loops().items()}
        self.assigned = {
            header: {RESULT}.union(*(uses.defmap[label] for label in body))
            for header, body in self.loops.items()
        }
        # Each block follows the one that dominates it, or the loops around that one which it is
        # not in itself. They are in an order in which every jump but a loop's goes forward.
        self.after_block: dict[int, list[int]] = {label: [] for label in self.blocks}
        self.after_loop: dict[int, list[int]] = {header: [] for header in self.loops}
        dominators = graph.immediate_dominators()
        earlier = {
            label: [
                one for one, _ in graph.predecessors(label) if one not in self.loops.get(label, ())
            ]
            for label in sorted(graph.nodes())
        }
        order = list(graphlib.TopologicalSorter(earlier).static_order())  # numba's is not one
        for label in order:
            if label != self.entry:
                parent = dominators[label]
                left = [h for h, body in self.loops.items() if parent in body and label not in body]
                if left:
                    self.after_loop[max(left, key=lambda h: len(self.loops[h]))].append(label)
                else:
                    self.after_block[parent].append(label)
        self.doomed: set[int] = set()  # the blocks from which every way leads to a `raise`
        for label in reversed(order):
            following = {one for one, _ in graph.successors(label)}
            if following <= self.doomed and not isinstance(
                self.blocks[label].terminator, ir.Return
            ):
                self.doomed.add(label)

    def cursor_of(self, header: int) -> str | None:
        """The variable that a `for` loop advances. A `while` loop has none."""
        steps = self.blocks[header].find_exprs("iternext")
        return next((step.value.name for step in steps), None)


def _skip_shortcuts(blocks: dict[int, Any]) -> None:
    """Python writes `all(x for ...)` as a loop of its own, and as a call in case `all` is another.

    Only a call can take a generator here, so the test for the built-in is made to fail.
    """
    for block in blocks.values():
        for assignment in block.find_insts(ir.Assign):
            is_pythons = assignment.target.name.startswith("$common_constant")
            if is_pythons and assignment.value.value in (all, any, tuple, list, set):
                assignment.value = ir.Const(None, assignment.loc)


@cache
def _program(code: CodeType, file: str) -> Program:
    """Code objects from two files can be equal."""
    return Program(code)


def program_of(code: CodeType) -> Program:
    if "super" in code.co_names:
        raise Refusal("super() cannot be compiled. Name the class, as in Parent.step(self, ...).")
    try:
        return _program(code, code.co_filename)
    except Exception as error:  # numba raises many kinds
        if "print" in code.co_names:
            raise Refusal(f"print() {TO_DEBUG}") from None
        if "CALL_FUNCTION_EX" in str(error):
            raise Refusal(
                f"A call in {code.co_name}() uses **, or * beside an `if`. Spell its arguments out."
            ) from None
        reason = str(error).strip().partition("\n")[0].partition(". Raised from")[0]
        raise Refusal(
            f"Python that cannot be compiled is used in {code.co_name}(): {reason.rstrip('.')}. "
            "Keep to assignments, if, for, while and calls, and import at the top of the file."
        ) from None
