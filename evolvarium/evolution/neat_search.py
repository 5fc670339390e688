"""neat-python's reproduction and speciation, as ask and tell."""

import contextlib
import copy
import itertools
import math
import random
from collections.abc import Iterator
from typing import Any

import neat
import numpy as np
from neat.species import Species

from evolvarium.core.arrays import Array
from evolvarium.core.process_wide import LIBRARY_GLOBALS, collector_paused
from evolvarium.core.search import Search, State
from evolvarium.evolution.twister import Twister

SPECIES_FACTS = ("created", "last_improved", "fitness_history")
DRAWS = {
    module: [
        name
        for name, value in vars(module).items()
        if value is random or isinstance(getattr(value, "__self__", None), random.Random)
    ]
    for module in (neat.attributes, neat.genes, neat.genome, neat.reproduction)
}


class _Reproduction(neat.DefaultReproduction):
    def _adjust_spawn_exact(self, amounts: list[int], population: int, smallest: int) -> list[int]:
        """The stock one takes at most one child from each species, and raises if more must go."""
        while sum(amounts) - population > sum(amount > smallest for amount in amounts):
            amounts[amounts.index(max(amounts))] -= 1
        amounts = super()._adjust_spawn_exact(amounts, population, smallest)
        while 0 in amounts:  # with no smallest size; reproduction asserts that there is none
            amounts[amounts.index(max(amounts))] -= 1
            amounts[amounts.index(0)] = 1
        return amounts


class NeatSearch(Search):
    """It owns its genomes, so it needs only a decoder, for saving them."""

    def __init__(self, decoder: Any, config: Any, rng: np.random.Generator) -> None:
        super().__init__(decoder, config.pop_size, rng)
        self._config = config
        self.extinctions = 0  # after each, it starts again from new genomes
        self.worst_fitness = math.nan  # of the last generation
        config.reproduction_type = _Reproduction
        self._generator = config.genome_config.twister = Twister(int(rng.integers(2**63)))
        with self._own_randomness():
            self._neat = neat.Population(config)

    @contextlib.contextmanager
    def _own_randomness(self) -> Iterator[None]:
        """Point neat-python's imports of `random` at this run's generator.

        Seeding the global one instead would let any other thread's draw change the run.
        """
        with LIBRARY_GLOBALS, contextlib.ExitStack() as undo:
            for module, names in DRAWS.items():
                for name in names:
                    imported = getattr(module, name)
                    undo.callback(setattr, module, name, imported)
                    setattr(
                        module,
                        name,
                        self._generator if imported is random else getattr(self._generator, name),
                    )
            yield

    def start_from(self, genomes: list[Any]) -> None:
        """Before the first `ask`: begin with this population of one, and mutants of it."""
        config, run = self._config, self._neat
        first = [copy.deepcopy(genomes[0]), *self.mutants(genomes, self.population - 1)]
        for genome in first:
            genome.key = next(run.reproduction.genome_indexer)
        run.population = {genome.key: genome for genome in first}
        run.species.species = {}
        run.species.speciate(config, run.population, run.generation)

    def propose(self) -> list[Any]:
        return list(self._neat.population.values())

    @collector_paused()
    def learn(self, genomes: list[Any], fitness: Array) -> None:
        config, run = self._config, self._neat
        for genome, value in zip(genomes, fitness.tolist(), strict=True):
            genome.fitness = value
        self.worst_fitness = float(fitness.min())
        self._drop_species_without_room()
        with self._own_randomness():
            run.population = run.reproduction.reproduce(
                config, run.species, config.pop_size, run.generation
            )
            if not run.species.species:
                self.extinctions += 1
                run.population = run.reproduction.create_new(
                    config.genome_type, config.genome_config, config.pop_size
                )
            run.species.speciate(config, run.population, run.generation)
        run.generation += 1
        # These would grow for ever; of its past, a species needs only the best.
        run.reproduction.ancestors.clear()
        for species in run.species.species.values():
            species.fitness_history = sorted(species.fitness_history)[-1:]

    def mutants(self, parent: list[Any], count: int) -> list[Any]:
        config = self._config.genome_config
        # New nodes and links are numbered from beyond the parent's.
        config.node_indexer = itertools.count(max(parent[0].nodes) + 1)
        tracker = config.innovation_tracker
        numbers = [link.innovation for link in parent[0].connections.values()]
        tracker.global_counter = max([tracker.global_counter, *numbers])
        parent[0].rows(config)  # which are quicker to copy
        mutants = [copy.deepcopy(parent[0]) for _ in range(count)]
        with self._own_randomness():
            for mutant in mutants:
                mutant.mutate(config)
        return mutants

    def _drop_species_without_room(self) -> None:
        """neat-python fails if the population cannot give every species its smallest size."""
        rules, species = self._config.reproduction_config, self._neat.species.species
        rules.elitism = min(rules.elitism, self.population - 1)
        rules.min_species_size = min(rules.min_species_size, self.population)
        room = self.population // max(rules.min_species_size, rules.elitism, 1)
        for key in sorted(species, key=lambda key: -max(species[key].get_fitnesses()))[room:]:
            del species[key]

    def _counters(self) -> list[tuple[Any, str]]:
        run = self._neat
        return [
            (run.reproduction, "genome_indexer"),
            (run.species, "indexer"),
            (self._config.genome_config, "node_indexer"),
        ]

    def state(self) -> State:
        run = self._neat
        next_keys = [next(getattr(*counter) or iter([None])) for counter in self._counters()]
        self._count_from(next_keys)
        return super().state() | {
            "random": self._generator.getstate(),
            "generation": run.generation,
            "extinctions": self.extinctions,
            "next_keys": next_keys,
            "innovations": run.reproduction.innovation_tracker.global_counter,
            "genomes": [
                [key, self.encoding.dump(genome)] for key, genome in run.population.items()
            ],
            "species": [
                {
                    "key": key,
                    "members": list(each.members),
                    "representative": each.representative.key,
                }
                | {name: getattr(each, name) for name in SPECIES_FACTS}
                for key, each in run.species.species.items()
            ],
        }

    def restore(self, state: State) -> None:
        super().restore(state)
        run = self._neat
        version, words, spare = state["random"]
        self._generator.setstate((version, tuple(words), spare))
        run.generation = state["generation"]
        self.extinctions = state.get("extinctions", 0)  # format 1 does not count them
        self._count_from(state["next_keys"])
        run.reproduction.innovation_tracker.global_counter = state["innovations"]
        run.population = {key: self.encoding.parse(genome)[0] for key, genome in state["genomes"]}
        for key, genome in run.population.items():
            genome.key = key
        run.species.species = {}
        for stored in state["species"]:
            species = run.species.species[stored["key"]] = Species(stored["key"], 0)
            members = {key: run.population[key] for key in stored["members"]}
            species.update(run.population[stored["representative"]], members)
            vars(species).update({name: stored[name] for name in SPECIES_FACTS})

    def _count_from(self, keys: list[int | None]) -> None:
        for (owner, name), key in zip(self._counters(), keys, strict=True):
            setattr(owner, name, None if key is None else itertools.count(key))
