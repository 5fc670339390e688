"""Runs plain functions of two numbers as rules, and writes random ones."""

import random

import numpy as np

from evolvarium.kernels.jit import Compiled
from evolvarium.kernels.lanes import allocate, layout
from evolvarium.kernels.rules.rule import Rule
from evolvarium.kernels.rules.views import Field, Outline


def call_all(self, lane):
    for index, function in enumerate(self.functions):
        pass_on(lane, index, function)


def pass_on(lane, index, function):
    lane.results[index] = function(lane.x, lane.y)


def as_rules(functions, x, y, lanes=16, plain=False):
    """Each function's result for each pair of x and y, in their dtype."""
    fields = {"x": x.dtype, "y": x.dtype, "playing": np.int32}
    fields["results"] = (x.dtype, (len(functions),))
    blocks = allocate(layout(lanes, fields), len(x) // lanes)
    blocks["x"], blocks["y"], blocks["playing"] = x.reshape(-1, lanes), y.reshape(-1, lanes), 1
    run = Rule(
        call_all,
        Outline("self", 0, {}, {"functions": tuple(functions)}),
        Outline("lane", 0, {name: Field(0, name, True) for name in fields}, {}),
    ).run

    def each_block(blocks):
        for index in range(len(blocks)):
            run((blocks[index],))

    each_block(blocks) if plain else Compiled(each_block)(blocks)
    return blocks["results"].transpose(1, 0, 2).reshape(len(functions), -1)


class Programmer:
    """Functions on whole numbers, in which lanes part ways at every kind of statement."""

    def __init__(self, seed):
        self.rng, self.loops = random.Random(seed), 0

    def function(self):
        start = ["a, b, c = 1, 2, y", f"t = np.zeros({self.rng.choice([4, 20])}, np.int64)"]
        lines = [*start, *self.block(3, [], False), "return a + 3 * b + 7 * c + sum(t)"]
        return "def made(x, y):\n" + "".join(f"    {line}\n" for line in lines)

    def number(self, counters, depth=2):
        choose = self.rng.choice
        if depth == 0 or self.rng.random() < 0.3:
            return choose([*"abcxy", *counters * 2, str(self.rng.randrange(-3, 6))])
        first, second = (self.number(counters, depth - 1) for _ in range(2))
        return choose(
            [
                f"({first} {choose('+-*^&')} {second})",
                f"({first} {choose(['//', '%'])} {choose([3, -2, 5])})",
                f"{choose(['min', 'max'])}({first}, {second})",
                f"({first} if {self.test(counters, 0)} else {second})",
                f"int(t[{first} % 7 - 3])",
                f"(4, -1, {second})[{first} % 3]",
                f"sum(k * {choose('xy')} for k in range({first} % 3))",
            ]
        )

    def test(self, counters, depth=1):
        if depth and self.rng.random() < 0.35:
            word = self.rng.choice(["and", "or", "and not"])
            return f"({self.test(counters, 0)} {word} {self.test(counters, 0)})"
        sign = self.rng.choice(["<", ">=", "==", "!="])
        return f"{self.number(counters, depth)} {sign} {self.number(counters, 0)}"

    def block(self, depth, counters, in_loop):
        count = self.rng.randint(1, 3)
        return [line for _ in range(count) for line in self.statement(depth, counters, in_loop)]

    def statement(self, depth, counters, in_loop):
        def inside(counters=counters, in_loop=in_loop):
            return [f"    {line}" for line in self.block(depth - 1, counters, in_loop)]

        rng, number = self.rng, self.number(counters)
        kind = rng.choice(
            ["set", "set", "store", "leave", *["if", "if", "for", "while"] * bool(depth)]
        )
        if kind == "set":
            return [f"{rng.choice('abc')} = {number} % 23"]
        if kind == "store":
            return [f"t[{self.number(counters, 1)} % 4] += {number} % 5"]
        if kind == "leave":
            way = rng.choice([f"return {number}", *["break", "continue"] * 2 * in_loop])
            return [f"if {self.test(counters)}:", f"    {way}"]
        otherwise = ["else:", *inside()] if rng.random() < 0.4 else []
        if kind == "if":
            return [f"if {self.test(counters)}:", *inside(), *otherwise]
        self.loops += 1
        name = f"i{self.loops}"
        body = inside([*counters, name], True)
        if kind == "for":
            items = rng.choice(["range(2)", "range(14)", f"range({number} % 4)", "(3, y)"])
            return [f"for {name} in {items}:", *body, *otherwise]
        top = [f"{name} = 0", f"while {name} < 4 and {self.test(counters)}:", f"    {name} += 1"]
        return [*top, *body, *otherwise]


def defined(source):
    space = {"np": np}
    exec(source, space)
    return space["made"]
