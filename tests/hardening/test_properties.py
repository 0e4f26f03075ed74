"""What holds for any input. The modules come from the generator that the engines are tried on."""

import re
from itertools import count
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.conformance import generate, spelling
from tests.hardening.support import CLEAN
from tests.syntax.edits import edited
from tfoverride.module.grammar import VARIABLE_FILE
from tfoverride.module.load import parse_config
from tfoverride.source import Source

SEEDS = st.integers(0, 2**32)


def examples(number):
    return settings(
        max_examples=number,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


@pytest.fixture
def fresh(tmp_path):
    """Each example gets a directory of its own."""
    numbers = count()

    def write(files):
        directory = tmp_path / str(next(numbers))
        for name, content in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(content.encode() if type(content) is str else content)
        return directory

    return write


@pytest.fixture
def outcome(run):
    """What a module's overrides do, less the places and the source text."""

    def outcome(directory):
        report = run("preview", "--format", "json", cwd=directory).json
        settings = {
            (m["path"], b["address"], s["name"]): (s["change"], [x["outcome"] for x in s["layers"]])
            for m in report["modules"]
            for b in m["blocks"]
            for s in b["settings"]
        }
        effects = {e["address"]: e["arguments"] for e in report["modules"][0]["effects"]}
        return settings, effects, sorted(found["code"] for found in report["diagnostics"])

    return outcome


def files_of(seed):
    return generate.generate(Random(seed), "terraform").files


def spelt(seed, write, suffix):
    """The module of `seed` with every file in one syntax. Spelling takes none of its randomness."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("native_file", "json_file"):
            patch.setattr(generate, name, lambda blocks, _: write(blocks, Random(seed)))
        # A pitfall is ready-made text, in one syntax only.
        files = generate.generate(Random(seed), "terraform", with_pitfalls=False).files
    return {re.sub(r"\.tf(\.json)?$", suffix, n): t for n, t in files.items() if ".tofu" not in n}


def native(seed):
    return spelt(seed, spelling.native_file, ".tf")


def faithful_json(blocks, random):
    """The generator gives some templates another text in JSON. Here each keeps its meaning."""

    def same(part):
        if isinstance(part, spelling.Code):
            return spelling.code(part.native) if part.native[0] in '"<' else part
        if isinstance(part, spelling.Block):
            return part._replace(body=same(part.body))
        if isinstance(part, dict):
            return {key: same(value) for key, value in part.items()}
        return type(part)(map(same, part)) if isinstance(part, list | tuple) else part

    return spelling.json_file(same(blocks), random)


BYTES = st.one_of(
    st.binary(max_size=60),
    st.text('{}[]":,=$%<\\ \na1-', max_size=40).map(str.encode),
    SEEDS.map(lambda seed: edited(Random(seed)).encode()),
)


@examples(400)
@given(BYTES, st.sampled_from(["a.tf", "a.tf.json"]))
def test_any_bytes_give_a_tree_or_a_diagnostic(data, name):
    source = Source.decode(name, data)
    items, errors = parse_config(source, VARIABLE_FILE)
    for span in [item.span for item in items] + [error.at.span for error in errors]:
        assert 0 <= span.start <= span.end <= len(source.text)
    assert items or errors or not re.match(r"\s*\w", source.text)


@examples(100)
@given(BYTES, st.sampled_from(["main.tf", "override.tf", "a_override.tf.json", "terraform.tfvars"]))
def test_any_bytes_are_previewed_without_a_crash(run, fresh, data, name):
    result = run("preview", cwd=fresh(CLEAN | {name: data}))
    assert (result.status in (0, 1), result.err) == (True, "")


@pytest.mark.parametrize("seed", range(25))
def test_line_ends_comments_and_spacing_change_nothing(fresh, outcome, seed):
    def restyle(text):
        if "<<" in text:
            # A heredoc's line ends and spaces are part of its value.
            return f"{text}\n# The end."
        text = re.sub(r"(?m)^([ \t]*[\w-]+) = ", r"\t\1/* = */=\t", text.replace("\r\n", "\n"))
        return text.replace("\n", "  // }\r\n\r\n/* {\n*/ ")

    files = native(seed)
    restyled = {name: restyle(text) for name, text in files.items() if name.endswith(".tf")}
    assert outcome(fresh(files | restyled)) == outcome(fresh(files))


@pytest.mark.parametrize("seed", range(40))
def test_json_and_native_spellings_agree(run, fresh, seed):
    directories = fresh(native(seed)), fresh(spelt(seed, faithful_json, ".tf.json"))
    in_native, in_json = (values(run, directory, seed) for directory in directories)
    assert in_json == in_native


def values(run, directory, seed):
    """Every variable and local, with its type, and what the plain resources are given."""
    text = "".join(text for name, text in native(seed).items() if "/" not in name)
    names = sorted(set(re.findall(r"var\.v\d|local\.l\d", text)))
    names += ["terraform_data.a.input", "terraform_data.a[*].input"]
    results = run("eval", "--show-secrets", "--format", "json", *names, cwd=directory).json
    return [{key: r.get(key) for key in ("value", "type", "unknown")} for r in results["results"]]


@examples(25)
@given(SEEDS, st.sampled_from(["0_override.tf", "zz_override.tf", "n_override.tf.json"]))
def test_empty_override_file_changes_nothing(fresh, outcome, seed, name):
    files = files_of(seed)
    empty = {name: "{}" if name.endswith(".json") else ""}
    assert outcome(fresh(files | empty)) == outcome(fresh(files))


def test_merging_a_merged_module_changes_nothing(run, fresh):
    def contents(top):
        return {p.relative_to(top): p.read_bytes() for p in top.rglob("*") if p.is_file()}

    merged = 0
    for seed in range(60):
        original = fresh(files_of(seed))
        once, twice = fresh({}), fresh({})
        # Many random modules are invalid on purpose.
        if run("merge", "--out", once, cwd=original).status == 0:
            merged += 1
            assert run("merge", "--out", twice, cwd=once).status == 0, seed
            assert contents(twice) == contents(once), seed
            assert values(run, once, seed) == values(run, original, seed), seed
    assert merged >= 20
