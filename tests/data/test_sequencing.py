"""Tables of counts and intensities, as the field's programs write them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter

import hdasym
from hdasym import InputError, read_table
from hdasym.cli.main import main
from hdasym.data.sequencing import are_counts

GROUPS = (1,) * 6 + (2,) * 6
SAMPLES = [f"lib{letter}" for letter in "ABCDEFGHIJKL"]


@pytest.fixture
def counts(rng):
    """Genes × samples. Sixty genes differ between the groups; every other sample is deeper."""
    levels = np.outer(rng.lognormal(4.5, 1.3, 800), [1, 3] * 6)
    levels[:60, 6:] *= 5
    values = rng.poisson(levels * rng.gamma(30, 1 / 30, levels.shape))
    return pd.DataFrame(values, [f"Abc{i}x" for i in range(800)], SAMPLES)


def saved(frame, separator="\t"):
    frame.to_csv("t.txt", sep=separator)
    return "t.txt"


def test_the_values_are_the_most_variable_log_counts_per_million(counts):
    counts = counts * 30 + 1
    logs = np.log2(1 + 1e6 * counts / counts.sum())
    expected = logs[logs.var(axis=1).rank(ascending=False) <= 500]
    table = read_table(saved(counts))
    assert table.features == list(expected.index)
    assert table.values == pytest.approx(expected.T.to_numpy())


@pytest.mark.parametrize("options", [[], ["--log"], ["--top", "100"]])
def test_the_command_finds_the_groups_and_not_the_depths(counts, options, capsys):
    assert main(["cluster", saved(counts), "--json", *options]) == 0
    result = json.loads(capsys.readouterr().out)
    assert tuple(result["labels"]) == GROUPS
    assert result["features"] == (100 if "--top" in options else 500)


def test_python_prepares_and_says_so_unless_raw(counts):
    for run in (
        hdasym.cluster,
        hdasym.count_clusters,
        lambda *a, **k: hdasym.advise(*a, GROUPS, **k),
    ):
        assert "Corrected for depth" in str(run(counts.T))
        assert run(counts.T, raw=True).features == 800
    assert hdasym.cluster(counts.T.to_numpy()).labels == GROUPS
    assert hdasym.KernelKMeans(2, random_state=0).fit_predict(counts.T).tolist() == [0, 1] * 6


def test_a_table_is_prepared_once_or_not_at_all(counts):
    raw = read_table(saved(counts), raw=True)
    assert (raw.values == counts.T).all(axis=None)
    assert hdasym.count_clusters(raw).steps == ()
    with pytest.raises(InputError, match="Pass raw=True to read_table"):
        hdasym.cluster(read_table("t.txt"), raw=True)


@pytest.mark.parametrize("name", ["__no_feature", "no_feature", "N_unmapped", "X__ambiguous"])
def test_summary_rows_are_set_aside(counts, name):
    plain = read_table(saved(counts))
    counts.loc[name] = [10**6, 10**5, 10**7] * 4
    table = read_table(saved(counts))
    assert (table.values == plain.values).all()
    assert name in table.steps[0]
    assert name in read_table("t.txt", raw=True).features


def test_a_sample_without_reads_is_named(counts):
    with pytest.raises(InputError, match="none for 'libC'"):
        read_table(saved(counts.assign(libC=0)))


def test_expected_counts_and_sorted_genes_are_counts(counts, rng):
    values = counts.T.to_numpy(dtype=float)
    assert are_counts(values + rng.random(values.shape) * (rng.random(800) < 0.4))
    assert are_counts(values[:, values.mean(axis=0).argsort()])


def image(rng):
    scene = np.exp(15 * gaussian_filter(rng.normal(size=(30, 30)), 3)).ravel()
    return rng.poisson(50 * scene, (12, 900))


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.integers(1, 8, (12, 300)),
        lambda rng: rng.integers(0, 101, (12, 300)),
        lambda rng: np.minimum(rng.poisson(rng.lognormal(4, 2, 784), (12, 784)), 255),
        image,
        lambda rng: rng.lognormal(rng.normal(16, 2, 300), 0.3, (12, 300)).round(),
        lambda rng: rng.lognormal(rng.normal(3, 2, 300), 0.3, (12, 300)).round(2),
    ],
    ids=["ratings", "percentages", "pixels", "photons", "intensities", "FPKM"],
)
def test_other_numbers_are_left_alone(make, rng):
    assert hdasym.cluster(make(rng), 2).source.steps == ()


@pytest.mark.parametrize("title", ["gc_content", "Length", "padj", "unheard of"])
def test_a_fact_about_the_genes_is_no_sample(counts, title, rng):
    table = read_table(saved(counts.assign(**{title: rng.random(800)})))
    assert table.names == SAMPLES
    assert title in str(table)


def test_a_column_unlike_the_samples_is_questioned(counts, rng):
    table = read_table(saved(counts.assign(bp=rng.integers(200, 9000, 800))))
    assert "Unlike the other samples: 'bp'" in str(table)
    assert "Unlike" not in str(read_table(saved(counts)))


@pytest.mark.parametrize(("separator", "within"), ["\t;", "\t,", ",;", ",|"])
@pytest.mark.parametrize("shortest", [1, 30])
def test_lists_in_cells_are_not_columns(counts, separator, within, shortest):
    lists = [within.join(map(str, range(shortest + i % 9))) for i in range(800)]
    assert read_table(saved(counts.assign(peaks=lists), separator)).names == SAMPLES


def test_maxquant_gives_its_label_free_intensities():
    Path("t.txt").write_text(
        "Protein IDs\tPeptides A\tIntensity\tIntensity A\tLFQ intensity A\tLFQ intensity B\tid\n"
        f"P1;P2\t3\t900\t400\t410\t520\t{'7;' * 70_000}8\nP3\t5\t70\t30\t35\t45\t9\n"
    )
    assert read_table("t.txt").values.tolist() == [[410, 35], [520, 45]]


def test_the_separator_can_be_given():
    Path("t.txt").write_text("a:b\n1.5:2\n3:4\n")
    assert read_table("t.txt", separator=":").values.tolist() == [[1.5, 2], [3, 4]]
    Path("t.txt").write_text("1;2;3;4,5\n6;7;8;9,1\n")
    assert read_table("t.txt", separator="comma").values.tolist() == [[5], [1]]
    with pytest.raises(InputError, match="one character, got '::'"):
        read_table("t.txt", separator="::")


def test_zeros_among_intensities_can_be_taken_as_missing(counts, rng):
    logs = rng.normal(np.linspace(20, 28, 800)[:, None], 0.3, (800, 12))
    logs[:80, 6:] += 2
    path = saved((2 ** (0 * counts + logs) * (rng.random((800, 12)) > 0.1)).rename_axis("protein"))
    assert "--zero-is-missing" in str(read_table(path))
    with pytest.raises(InputError, match="--zero-is-missing and --missing mean"):
        read_table(path, log=True)
    table = read_table(path, log=True, zero_is_missing=True, missing="mean")
    assert hdasym.cluster(table).labels == GROUPS


def test_a_wild_sample_is_an_outlier_and_uses_up_no_cluster(rng):
    values = rng.normal(size=(21, 300))
    values[10:20, :60] += 2.5
    values[20] *= 8
    result = hdasym.cluster(values)
    assert (result.labels, result.outliers()) == ((1,) * 10 + (2,) * 10 + (0,), ["21"])
    assert "of 10 and 10, and 1 outlier" in result.headline()
    assert hdasym.cluster(values, 2).sizes == (20, 1)


def test_three_replicates_a_group_get_an_answer_with_its_uncertainty(counts, capsys):
    path = saved(counts.iloc[:, 3:9])
    Path("labels.txt").write_text("a\na\na\nb\nb\nb\n")
    assert main(["count", path, "--out", "out"]) == 0
    assert "2 clusters, from only 6 rows (p = 0.0" in capsys.readouterr().out
    advice = hdasym.advise(read_table(path, labels="labels.txt"))
    best = advice.runnable[0]
    assert (best.predicted_error, best.outlook) == (0, "cannot tell")
    assert best.upper > 0.3
    assert hdasym.load(advice.scenario)
