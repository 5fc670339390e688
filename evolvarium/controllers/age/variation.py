"""First genomes, the mutations of Table 1, and recombination."""

import math
from typing import NamedTuple

import numpy as np

from evolvarium.controllers.age import alphabet as g
from evolvarium.core.arrays import Array, Record, Records
from evolvarium.kernels.jit import Compiled, kernel
from evolvarium.kernels.noise import uniform

LONGEST_FRAGMENT = 100
SHARED_RUN = 10
RECOMBINATION_TRIES = 5
ROOM = 8  # a module may grow to this many times the genome's limit before it is cut back


class Rates(NamedTuple):
    substitution: float
    insertion: float
    deletion: float
    fragment_duplication: float
    fragment_transposition: float
    fragment_deletion: float
    neuron_insertion: float
    module_duplication: float
    module_deletion: float
    genome_duplication: float


class Draft(NamedTuple):
    """A genome being edited, with room to grow."""

    texts: Array  # [module, letter]
    lengths: Array  # [module]
    piece: Array  # letters on their way into a module
    dice: Array  # a seed, and how many draws have been made from it

    @classmethod
    def for_letters(cls, capacity: int, rng: np.random.Generator) -> "Draft":
        return cls(
            np.empty((g.MOST_MODULES, ROOM * capacity), np.uint8),
            np.zeros(g.MOST_MODULES, np.int64),
            np.empty(ROOM * capacity, np.uint8),
            np.array([rng.integers(2**63), 0]),
        )


@kernel
def chance(draft: Draft) -> float:
    draft.dice[1] += 1
    return uniform(draft.dice[0], draft.dice[1])


@kernel
def below(draft: Draft, limit: int) -> int:
    return int(chance(draft) * limit)


@kernel
def letters_until_next(draft: Draft, rate: float) -> int:
    """How many letters are spared before the next is hit."""
    never = draft.texts.shape[1]
    return int(min(math.log1p(-chance(draft)) / math.log1p(-rate), never)) if rate else never


@kernel
def copy(source: Array, target: Array) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@kernel
def splice(draft: Draft, module: int, at: int, removed: int, inserted: int) -> None:
    """Replace `removed` letters of a module by the first `inserted` letters of `draft.piece`."""
    text, length = draft.texts[module], draft.lengths[module]
    if length - removed + inserted <= len(text):
        copy(text[at + removed : length], draft.piece[inserted:])
        draft.lengths[module] = length - removed + inserted
        copy(draft.piece[: draft.lengths[module] - at], text[at:])


@kernel
def unpack(genome: Record, draft: Draft) -> int:
    for module in range(genome.modules):
        text = genome.letters[genome.bounds[module] : genome.bounds[module + 1]]
        copy(text, draft.texts[module])
        draft.lengths[module] = len(text)
    return genome.modules


@kernel
def pack(draft: Draft, modules: int, genome: Record) -> None:
    """Into a blank genome, cutting the longest module's tail until all fit."""
    while True:
        excess, longest = -len(genome.letters), 0
        for module in range(modules):
            excess += draft.lengths[module]
            if draft.lengths[module] >= draft.lengths[longest]:
                longest = module
        if excess <= 0:
            break
        draft.lengths[longest] = max(draft.lengths[longest] - excess, 0)
    genome.modules = modules
    for module in range(modules):
        copy(draft.texts[module, : draft.lengths[module]], genome.letters[genome.bounds[module] :])
        genome.bounds[module + 1] = genome.bounds[module] + draft.lengths[module]


@kernel
def spell_gene(draft: Draft, tokens: g.Tokens, gene_type: int) -> int:
    """Write a random gene, free of stray tokens, to `draft.piece`, and return its length."""
    piece, length = draft.piece, 2
    copy(tokens.spelling[gene_type], piece)
    for field in range(g.FIELD_COUNTS[tokens.kind[piece[0], piece[1]]]):
        stop = length + (g.TERMINAL_LETTERS if field <= g.RECEIVING else g.PARAMETER_LETTERS)
        while length < stop:
            piece[length] = below(draft, g.LETTERS)
            length += tokens.kind[piece[length - 1], piece[length]] == g.NO_TOKEN
        piece[length], piece[length + 1] = g.FIELD_END_LETTERS[0], g.FIELD_END_LETTERS[1]
        length += 2
    return length


@Compiled
def spell_first_genomes(
    gene_types: Array, tokens: g.Tokens, draft: Draft, genomes: Records
) -> None:
    for row in range(len(genomes)):
        draft.lengths[0] = 0
        for gene_type in gene_types[row]:
            splice(draft, 0, draft.lengths[0], 0, spell_gene(draft, tokens, gene_type))
        pack(draft, 1, genomes[row])


@Compiled
def mutate(
    parents: Records,
    rates: Rates,
    most_modules: int,
    rates_per_genome: bool,
    tokens: g.Tokens,
    draft: Draft,
    mutants: Records,
) -> None:
    for row in range(len(parents)):
        modules = unpack(parents[row], draft)
        for module in range(modules):
            mutate_letters(draft, module, rates)
            mutate_structure(draft, module, rates, tokens, 1 / modules if rates_per_genome else 1.0)
        if chance(draft) < rates.module_duplication and modules < most_modules:
            copy_module(draft, below(draft, modules), modules)
            modules += 1
        if chance(draft) < rates.module_deletion and modules > 1:
            modules -= 1
            for module in range(below(draft, modules + 1), modules):
                copy_module(draft, module + 1, module)
        if chance(draft) < rates.genome_duplication:
            for module in range(modules):
                length = draft.lengths[module]
                copy(draft.texts[module, :length], draft.piece)
                splice(draft, module, length, 0, length)
        pack(draft, modules, mutants[row])


@kernel
def copy_module(draft: Draft, source: int, target: int) -> None:
    draft.lengths[target] = draft.lengths[source]
    copy(draft.texts[source, : draft.lengths[source]], draft.texts[target])


@kernel
def mutate_letters(draft: Draft, module: int, rates: Rates) -> None:
    text = draft.texts[module]
    at = letters_until_next(draft, rates.substitution)
    while at < draft.lengths[module]:
        text[at] = (text[at] + 1 + below(draft, g.LETTERS - 1)) % g.LETTERS
        at += 1 + letters_until_next(draft, rates.substitution)
    at = letters_until_next(draft, rates.insertion)
    while at < draft.lengths[module]:
        draft.piece[0] = below(draft, g.LETTERS)
        splice(draft, module, at, 0, 1)
        at += 2 + letters_until_next(draft, rates.insertion)
    at = letters_until_next(draft, rates.deletion)
    while at < draft.lengths[module]:
        splice(draft, module, at, 1, 0)
        at += letters_until_next(draft, rates.deletion)


@kernel
def mutate_structure(
    draft: Draft, module: int, rates: Rates, tokens: g.Tokens, share: float
) -> None:
    text = draft.texts[module]
    if chance(draft) < share * rates.fragment_duplication:
        start, size = pick_fragment(draft, module)
        copy(text[start : start + size], draft.piece)
        splice(draft, module, below(draft, draft.lengths[module] + 1), 0, size)
    if chance(draft) < share * rates.fragment_transposition:
        start, size = pick_fragment(draft, module)
        parked = draft.piece[len(draft.piece) - size :]
        copy(text[start : start + size], parked)
        splice(draft, module, start, size, 0)
        copy(parked, draft.piece)
        splice(draft, module, below(draft, draft.lengths[module] + 1), 0, size)
    if chance(draft) < share * rates.fragment_deletion:
        start, size = pick_fragment(draft, module)
        splice(draft, module, start, size, 0)
    if chance(draft) < share * rates.neuron_insertion:
        at = pick_gene_boundary(draft, module, tokens)
        splice(draft, module, at, 0, spell_gene(draft, tokens, below(draft, len(tokens.spelling))))


@kernel
def pick_fragment(draft: Draft, module: int) -> tuple[int, int]:
    size = min(1 + below(draft, LONGEST_FRAGMENT), draft.lengths[module])
    return below(draft, draft.lengths[module] - size + 1), size


@kernel
def pick_gene_boundary(draft: Draft, module: int, tokens: g.Tokens) -> int:
    """The start of any gene or the module's end, each as likely."""
    text, chosen, seen = draft.texts[module], draft.lengths[module], 1
    for at in range(draft.lengths[module] - 1):
        if tokens.kind[text[at], text[at + 1]] > g.FIELD_END:
            seen += 1
            chosen = at if below(draft, seen) == 0 else chosen
    return chosen


@Compiled
def recombine(mothers: Records, fathers: Records, draft: Draft, children: Records) -> None:
    """One of the mother's modules goes on as one of the father's, from a run that both share."""
    for row in range(len(mothers)):
        modules, father = unpack(mothers[row], draft), fathers[row]
        for _ in range(RECOMBINATION_TRIES):
            module, other = below(draft, modules), below(draft, father.modules)
            length = draft.lengths[module]
            if length >= SHARED_RUN:
                cut = below(draft, length - SHARED_RUN + 1)
                his = father.letters[father.bounds[other] : father.bounds[other + 1]]
                found = find_run(draft, draft.texts[module, cut : cut + SHARED_RUN], his)
                if found >= 0:
                    copy(his[found:], draft.piece)
                    splice(draft, module, cut, length - cut, len(his) - found)
                    break
        pack(draft, modules, children[row])


@kernel
def find_run(draft: Draft, run: Array, text: Array) -> int:
    """Any place at which `run` stands in `text`, each as likely, or -1."""
    chosen, seen = -1, 0
    for at in range(len(text) - len(run) + 1):
        matched = 0
        while matched < len(run) and text[at + matched] == run[matched]:
            matched += 1
        if matched == len(run):
            seen += 1
            chosen = at if below(draft, seen) == 0 else chosen
    return chosen
