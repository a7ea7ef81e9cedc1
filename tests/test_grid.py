"""`grid`, repeated flags, and the names of a batch's runs."""

import re
from pathlib import Path

import pytest

from mdsflow import InputError
from mdsflow.api.settings import experiment_of
from mdsflow.config.naming import named_apart


@pytest.fixture
def requests(cli):
    def load(text, **flags):
        Path("s.yaml").write_text(text)
        return experiment_of("s.yaml", flags).requests

    return load


def names(requests):
    return [request.name for request in requests]


def test_a_grid_crosses_its_keys_with_the_lists_that_expand(requests):
    found = requests(
        "input: {path: [a.csv, b.csv], distance: jaccard}\nmodel: [ordinal, ratio]\n"
        "grid: {input.transform: [[], [sqrt, wisconsin]], ties: [primary, secondary]}"
    )
    assert len({(run.input.path, run.input.transform, run.sweep.model, run.sweep.ties) for run in found}) == 16
    assert names(found)[0] == "s-a-ordinal-no_transform-ties_primary"
    assert names(found)[-1] == "s-b-ratio-sqrt+wisconsin-ties_secondary"


@pytest.mark.parametrize(
    ("grid", "expected"),
    [
        ("weights: [null, w.csv]", ["no_weights", "weights_w"]),
        ("metadata: [x/m.csv, y/m.csv]", ["metadata_x-m.csv", "metadata_y-m.csv"]),
        ("metadata.color: [site, year]", ["metadata_color_site", "metadata_color_year"]),
        ("tests.terms: [site, [site, year]]", ["tests_terms_site", "tests_terms_site+year"]),
        ("figure.axes: [[1, 2], [1, 3]]", ["figure_axes1+2", "figure_axes1+3"]),
        ("dimensions: [2, 1-3, [1, 2, 3]]", ["dimensions2", "dimensions1-3"]),
        ("select: [yes, no]", ["select", "no_select"]),
        ("rarefy: [null, 100]", ["no_rarefy", "rarefy100"]),
        ("input.where: [{site: a}, {site: b}]", ["where_site=a", "where_site=b"]),
        ("input.path: [p/x/d.csv, q/x/d.csv, e.csv, x/../e.csv]", ["p-x-d.csv", "q-x-d.csv", "e"]),
    ],
)
def test_any_setting_can_be_crossed_and_the_names_say_which(requests, grid, expected):
    assert names(requests(f"input: m.csv\ngrid:\n  {grid}")) == [f"s-{name}" for name in expected]


def test_a_name_says_no_more_than_tells_its_run_apart(requests):
    text = "input: [{path: a.csv, transform: sqrt}, {path: b.csv}, {path: b.csv, stepacross: true}]"
    assert names(requests(text)) == ["s-a", "s-b-no_stepacross", "s-b-stepacross"]


def test_values_that_join_up_to_one_text_still_get_two_names(requests):
    assert len(set(names(requests("input: m.csv\ngrid: {input.exclude: [[a, b], [a+b]]}")))) == 2


def test_flags_override_an_argument_which_overrides_the_grid_and_that_the_plain_keys(requests):
    text = "input: m.csv\nstarts: 1\ngrid: {starts: [2, 3], seed: [7, 8]}"

    def crossed(**flags):
        return [(run.sweep.starts, run.sweep.seed) for run in requests(text, **flags)]

    assert crossed() == [(2, 7), (2, 8), (3, 7), (3, 8)]
    assert crossed(grid={"starts": range(4, 6)}, seed=1) == [(4, 1), (5, 1)]
    assert crossed(grid={"starts": [4]}, starts=[8, 9], seed=1) == [(8, 1), (9, 1)]


def test_a_repeated_flag_is_a_grid_unless_it_adds_to_a_list(cli, matrix):
    def planned(*flags):
        return [(line["name"], line["fits_wanted"]) for line in cli("plan", "m.csv", "--json", *flags).lines]

    assert planned("--ties", "primary", "--ties", "secondary") == [("m-ties_primary", 120), ("m-ties_secondary", 120)]
    assert planned("--dimensions", "2", "--dimensions", "1-3") == [("m-dimensions2", 20), ("m-dimensions1-3", 60)]
    assert planned("--select", "--no-select") == [("m-select", 120), ("m-no_select", 120)]
    assert planned("--exclude", "o1", "--exclude", "o2", "--workers", "1", "--workers", "1") == [("m", 120)]
    assert len(experiment_of("m.csv", {"color": ["site", "year"]}).requests) == 2
    refused = cli("run", "m.csv", "--store", "a", "--store", "b")
    assert (refused.status, "--store is given several values" in refused.err, "no grid" in refused.err) == (2, 1, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("grid:\n  ties:\n  - primary\n  - tertiary", r's.yaml, line 5: grid: ties: "tertiary" is not known'),
        ("grid:\n  input.transfrom: [sqrt]", r"s.yaml, line 3: grid: .* Did you mean `input.transform`"),
        ("grid:\n  workers: [1, 2]", r'line 3: grid: "workers" cannot be crossed. It says where the work is done'),
        ("grid:\n  cluster.jobs: [1, 2]", "is no grid"),
        ("grid:\n  name: [a, b]", "Give one `name`"),
        ("grid:\n  ties: []", "line 3: grid: ties: the list is empty"),
        ("grid:\n  input: {transform: [sqrt]}", "Name its settings with dots"),
        ("grid:\n  input.path: [null]", "line 3: grid: input.path: an item is empty"),
        ("grid:\n  rank: [a]\n  input.rank: [b]", "line 4: .* given twice"),
        ("grid: [ties]", "line 2: grid: keys with lists"),
        ("ties: [primary, secondary]", "line 2: ties: .* list them under `grid`"),
        (f"grid: {{starts: {[*range(1, 102)]}, input.rarefy: {[*range(1, 101)]}}}", "10,100 runs, and the limit is"),
    ],
)
def test_a_fault_in_a_grid_is_told_by_file_line_and_key(requests, text, expected):
    with pytest.raises(InputError, match=expected):
        requests(f"input: m.csv\n{text}")


def test_runs_that_differ_in_many_settings_get_names_of_a_bounded_length():
    many = {"input.transform": ["sqrt", "wisconsin"], "input.min_total": 1000, "input.min_prevalence": 2}
    many |= {"ties": "secondary", "max_iterations": 5000, "permutations": 999, "resamples": 0}
    names = named_apart("dune", [{}, many, many | {"resamples": 50}])
    assert len(set(names)) == 3
    assert max(map(len, names)) <= len("dune-") + 60
    assert re.fullmatch("dune-[0-9a-f]{6}", names[0])
    assert names[1].startswith("dune-sqrt+wisconsin-min_total1000-min_prevalence2-")
