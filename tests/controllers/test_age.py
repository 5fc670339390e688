import re
import string

import numpy as np
import pytest
from Bio import Align
from hypothesis import given
from hypothesis import strategies as st
from plastic_reference import PlasticReference

import evolvarium
from evolvarium.controllers.age import alignment
from evolvarium.controllers.age.alphabet import as_letters
from evolvarium.controllers.age.encoding import AgeEncoding, AgeOptions
from evolvarium.controllers.age.variation import Rates
from evolvarium.controllers.networks import entries
from evolvarium.envs.pendulums.task import BODY as CART
from evolvarium.envs.tmaze.task import BODY
from evolvarium.kernels.jit import Compiled
from evolvarium.kernels.lanes import allocate

LETTERS = string.ascii_uppercase
INPUTS = {"NB": "Bias", "IA": "IR", "IB": "Cam", "IC": "Reward", "ID": "End"}
GENE_TOKENS = "|".join([*INPUTS, "OA", "NH", "NM"])
ENCODING = AgeEncoding(BODY, AgeOptions())

scores = Align.substitution_matrices.Array(LETTERS, dims=2)
for first in range(26):
    for second in range(26):
        distance = min(abs(first - second), 26 - abs(first - second))
        scores[first, second] = [5, 2, 1, 0, -1, -2][distance] if distance <= 5 else -5
ALIGNER = Align.PairwiseAligner(mode="local", substitution_matrix=scores, gap_score=-3)


def biopython(first, second):
    return ALIGNER.score(first, second) if first and second else 0


@Compiled
def align_block(sequence, columns, front):
    alignment.align(sequence, columns, front[0])


@given(
    st.text(LETTERS, max_size=60), st.lists(st.text(LETTERS, max_size=60), min_size=1, max_size=32)
)
def test_alignment_matches_biopython(sequence, others):
    columns, front = allocate(alignment.COLUMNS, 15), allocate(alignment.FRONT, 1)
    letters = np.full((60, 32), alignment.NO_LETTER)
    for lane, other in enumerate(others):
        letters[: len(other), lane] = as_letters(other)
    columns["letter"] = letters.reshape(15, 4, 32)
    align_block(as_letters(sequence), columns, front)
    assert front["best"][0, : len(others)].tolist() == [
        biopython(sequence, other) for other in others
    ]


def plainly_decoded(modules, rescaled=True):
    """The whole network, unpruned, by regular expressions and Biopython."""

    def strength(first, second):
        score = biopython(first, second)
        return min(2 * 15 ** ((score - 14) / 20), 30) if score >= 14 else 0

    def number(field, low, high):
        weights = 0.5 ** np.arange(len(field))
        share = (
            np.average([LETTERS.index(letter) for letter in field], weights=weights) / 25
            if field
            else 0.5
        )
        return low + share * (high - low)

    neurons = {}
    for module, text in enumerate(modules):
        parts, genes = re.split(f"({GENE_TOKENS})", text), []
        for index, (token, rest) in enumerate(zip(parts[1::2], parts[2::2], strict=True)):
            if token != "OA" or all(gene[0] != "OA" for gene in genes):
                genes.append(
                    (
                        token,
                        INPUTS.get(token, f"{module}.{index}"),
                        rest.split("TE")[:-1] + [""] * 9,
                    )
                )
        for token, name, fields in genes:
            if token not in INPUTS:
                inputs = {}
                for _, source, theirs in genes:
                    inputs[source] = (
                        inputs.get(source, 0)
                        + strength(theirs[0], fields[2])
                        - strength(theirs[1], fields[2])
                    )
                rule = [
                    number(fields[4], -10, 10),
                    *(number(field, -1, 1) for field in fields[5:9]),
                ]
                neurons[name] = {
                    "slope": number(fields[3], 0.5, 5),
                    "inputs": {
                        source: weight for source, weight in inputs.items() if abs(weight) > 1e-5
                    },
                    "drives": token == "OA",
                    "rule": rule if token == "NM" else None,
                }
    return PlasticReference(neurons, list(INPUTS.values())[1:], len(modules), rescaled)


@pytest.mark.parametrize("rescaled", [True, False])
def test_decoded_networks_act_like_plainly_decoded_ones(rescaled):
    wild = {
        "module_duplication": 0.1,
        "genome_duplication": 0.05,
        "neuron_insertion": 0.3,
        "fragment_duplication": 0.3,
    }
    encoding, rng = (
        AgeEncoding(BODY, AgeOptions(rescaled=rescaled, **wild)),
        np.random.default_rng(0),
    )
    genomes = encoding.random(120, rng)
    for _ in range(12):
        genomes[40:] = encoding.mutate(genomes[40:], rng)
    batch, agreeing = encoding.decode(genomes), 0
    for genome, policy in zip(genomes, batch, strict=True):
        reference = plainly_decoded(encoding.dump(genome), rescaled)
        observations = 0.2 * rng.random((3, 4), np.float32)
        ours = [policy.act([observation])[0, 0] for observation in observations]
        theirs = [reference.act(observation.tolist()) for observation in observations]
        assert ours[0] == pytest.approx(theirs[0], abs=1e-4)
        agreeing += ours == pytest.approx(theirs, abs=1e-2)
    # Plasticity with gains in the thousands can blow float32's rounding up within two steps.
    assert agreeing >= 117
    assert (batch.parameters["kind"] == entries.MODULATION).any(axis=1).sum() > 30


def test_a_gene_worked_by_hand():
    # AAAA on AAAA scores 20, for a weight of 2 * 15^0.3. CoME of "ZA" is (25 + 0) / 1.5 / 25.
    policy = ENCODING.decode(ENCODING.parse(["QQIAAAAATETEOATETEAAAATEZATE", "NB"]))[0]
    slope = 0.5 + 4.5 * 2 / 3
    assert policy.act([[0.1, 0, 0, 0]])[0, 0] == pytest.approx(
        np.tanh(slope * 0.2 * 15**0.3 / 2) / 2
    )


PIECES = st.sampled_from(
    [*GENE_TOKENS.split("|"), "TE", "TE", "TE", "AAAA", "ZZZA", "T", "I", "BCDF"]
)


@given(st.lists(st.lists(PIECES, max_size=100).map("".join), min_size=1, max_size=6))
def test_any_string_decodes_mutates_and_acts(modules):
    genomes, rng = ENCODING.parse(modules), np.random.default_rng(0)
    assert ENCODING.dump(genomes[0]) == modules
    action = ENCODING.decode(genomes)[0].act([[0.01, 0.02, 0, 0.03]])[0, 0]
    assert action == pytest.approx(plainly_decoded(modules).act([0.01, 0.02, 0, 0.03]), abs=1e-4)
    certain = AgeEncoding(BODY, AgeOptions(**dict.fromkeys(Rates._fields, 1.0) | {"deletion": 0.1}))
    child = certain.recombine(certain.mutate(genomes, rng), genomes, rng)
    assert len("".join(ENCODING.dump(child[0]))) <= ENCODING.capacity


@pytest.mark.parametrize(
    "text",
    [
        "NH" * 2000,
        "IAAAATEOA" + "AAATETEAAATENH" * 300,
        "OATETE" + "A" * 1200 + "TEIA" + "A" * 1200 + "TE",
        "IAAAATE" * 340 + "OATETEAAATE",
    ],
    ids=["most genes", "most neurons", "longest terminals", "most terminals"],
)
def test_the_worst_strings_decode(text):
    genomes = ENCODING.parse([text[: ENCODING.capacity]])
    assert abs(ENCODING.decode(genomes)[0].act(np.ones((1, 4)))) <= 1


def test_first_genomes_hold_each_gene_once_and_no_stray_token():
    genomes = ENCODING.random(200, np.random.default_rng(0))
    orders = set()
    for (text,) in map(ENCODING.dump, genomes):
        tokens = re.findall(GENE_TOKENS, text)
        assert sorted(tokens) == sorted([*INPUTS, "OA", "NM", "NM", "NM"])
        assert {len(field) for field in re.split(f"{GENE_TOKENS}|TE", text)} == {0, 4, 20}
        assert 4 * len(text) == ENCODING.capacity
        orders.add(tuple(tokens))
    assert len(orders) > 190


def mutants(modules, count=300, **rates):
    encoding = AgeEncoding(BODY, AgeOptions(**dict.fromkeys(Rates._fields, 0) | rates))
    parents = encoding.parse(modules).repeat(count)
    return list(map(encoding.dump, encoding.mutate(parents, np.random.default_rng(0))))


TEXT = ENCODING.dump(ENCODING.random(1, np.random.default_rng(5))[0])[0]


def without_a_fragment(text, size):
    return {text[:at] + text[at + size :] for at in range(len(text) - size + 1)}


def test_letters_mutate_at_their_rates():
    changed = [sum(map(str.__ne__, text, TEXT)) for (text,) in mutants([TEXT], substitution=0.01)]
    grown = [len(text) - len(TEXT) for (text,) in mutants([TEXT], insertion=0.01)]
    shrunk = [len(TEXT) - len(text) for (text,) in mutants([TEXT], deletion=0.01)]
    assert np.mean([changed, grown, shrunk], axis=1) == pytest.approx(
        [0.01 * len(TEXT)] * 3, rel=0.08
    )


def test_fragments_of_1_to_100_letters_are_deleted_duplicated_and_moved():
    deleted = [text for (text,) in mutants([TEXT], 1000, fragment_deletion=1)]
    assert {len(TEXT) - len(text) for text in deleted} == set(range(1, 101))
    assert all(text in without_a_fragment(TEXT, len(TEXT) - len(text)) for text in deleted[:50])
    for (text,) in mutants([TEXT], 50, fragment_duplication=1):
        size = len(text) - len(TEXT)
        assert any(
            text[:at] + text[at + size :] == TEXT and text[at : at + size] in TEXT
            for at in range(len(text))
        )
    moved = [text for (text,) in mutants([TEXT], 50, fragment_transposition=1)]
    assert all(sorted(text) == sorted(TEXT) for text in moved)
    assert sum(text != TEXT for text in moved) > 45


def test_a_neuron_is_inserted_between_genes():
    old, new_types = re.split(f"(?={GENE_TOKENS})", TEXT), set()
    for (text,) in mutants([TEXT], neuron_insertion=1):
        (new,) = set(re.split(f"(?={GENE_TOKENS})", text)) - set(old)
        assert text.replace(new, "") == TEXT
        new_types.add(new[:2])
    assert new_types == set(GENE_TOKENS.split("|"))


def test_modules_are_duplicated_deleted_and_doubled_within_limits():
    def outcomes(modules, **rates):
        return set(map(tuple, mutants(modules, **rates)))

    assert outcomes(["A", "B"], module_duplication=1) == {("A", "B", "A"), ("A", "B", "B")}
    assert outcomes(["A", "B", "C"], module_deletion=1) == {("A", "B"), ("A", "C"), ("B", "C")}
    assert outcomes(["AB", "C"], genome_duplication=1) == {("ABAB", "CC")}
    assert (
        outcomes(["A"], module_deletion=1)
        == outcomes(["A"], module_duplication=1, max_modules=1)
        == {("A",)}
    )
    assert outcomes(["A"] * 6, module_duplication=1) == {("A",) * 6}
    assert outcomes([TEXT * 2, "AB"], genome_duplication=1) == {((TEXT * 4)[:-4], "ABAB")}


def test_structural_rates_can_be_matched_per_genome():
    for per, expected in (("module", 0.8), ("genome", 0.2)):
        genomes = mutants([TEXT] * 4, 1000, fragment_deletion=0.2, structural_rates_per=per)
        assert np.mean(
            [sum(text != TEXT for text in genome) for genome in genomes]
        ) == pytest.approx(expected, rel=0.15)


def test_recombination_joins_at_a_shared_run_or_not_at_all():
    def children(mother, father):
        parents = (ENCODING.parse([text]).repeat(100) for text in (mother, father))
        return {
            ENCODING.dump(child)[0]
            for child in ENCODING.recombine(*parents, np.random.default_rng(0))
        }

    assert children("XXABCDEFGHIJXX", "YABCDEFGHIJYYY") == {"XXABCDEFGHIJYYY", "XXABCDEFGHIJXX"}
    assert children("XXABCDEFGHIXX", "YABCDEFGHIYYY") == {"XXABCDEFGHIXX"}


def test_tokens_are_made_for_the_body():
    encoding = AgeEncoding(CART, AgeOptions())
    (text,) = encoding.dump(encoding.random(1, np.random.default_rng(0))[0])
    assert (len(re.findall("I[A-HMQ]", text)), len(re.findall("O[AB]", text))) == (10, 2)


def test_the_history_records_what_the_paper_plots():
    run = evolvarium.train(
        "modular-age", "tmaze", generations=12, population=100, episode_steps=300
    )
    wanted = {
        "best_fitness",
        "mean_fitness",
        "modules",
        "genome_length",
        "navigation_efficiency",
        "adaptivity",
        "wall_contacts",
    }
    assert wanted <= set(run.history.columns)
    assert run.history[0]["genome_length"] == len(TEXT)
    assert run.history[-1]["mean_fitness"] > 1.5 * run.history[0]["mean_fitness"]
