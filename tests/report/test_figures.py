import numpy as np
import pytest
import xarray as xr

from cvicube import Study
from cvicube.analysis import kendall, mean_ranks, ranking
from cvicube.report import figures, style
from synthetic_cubes import telling_cube

ODD = r"$\notmath{$"
CUBE = telling_cube(12).assign_coords(algorithm=["km", "hi[eu,co]", ODD, "em"], model=["model0", ODD])
TAU = kendall(CUBE, oriented=True).sel(model="model0")
DRAWINGS = {
    "scatter": lambda ax: figures.index_against_error(CUBE, "good", ODD, ODD, ax),
    "density": lambda ax: figures.density_surface(CUBE, "good", ax=ax),
    "errors": lambda ax: figures.error_against_variance(CUBE, ODD, ax),
    "scores": lambda ax: figures.index_against_variance(CUBE, "good", "model0", ax),
    "heatmap": lambda ax: figures.tau_heatmap(TAU, ax),
    "ranking": lambda ax: figures.ranking(ranking(CUBE), ax),
    "by_factor": lambda ax: figures.by_factor(ranking(CUBE, by="model"), ax),
    "diagram": lambda ax: figures.critical_difference(mean_ranks(CUBE.assign_coords(index=[ODD, *"abc"])), ax),
    "regret": lambda ax: figures.regret(CUBE, ["good", "wrong_way"], ax),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_draws_on_the_given_axes_whatever_the_names(name, tmp_path):
    ax = style.offscreen()
    assert DRAWINGS[name](ax) is ax
    assert ax.has_data()
    figures.save(ax, tmp_path / "figure.png", dpi=50)


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG")])
def test_saves_by_suffix(suffix, start, tmp_path):
    path = tmp_path / f"surface.{suffix}"
    figures.save(DRAWINGS["density"](style.offscreen(projection="3d")), path)
    assert path.read_bytes().startswith(start)


def test_scatter_holds_each_cell_of_the_selection():
    part = CUBE.sel(model=ODD, algorithm=ODD, index="good")
    drawn = np.concatenate([dots.get_offsets() for dots in DRAWINGS["scatter"](style.offscreen()).collections])
    np.testing.assert_array_equal(drawn, np.column_stack([part.error.values.ravel(), part.score.values.ravel()]))


def test_error_lines_are_the_means():
    drawn = [line.get_ydata() for line in DRAWINGS["errors"](style.offscreen()).lines]
    np.testing.assert_allclose(drawn, CUBE.error.sel(model=ODD).mean("realization").T)


def test_ranking_puts_each_index_on_its_row_and_marks_it_against_the_baseline():
    ax = DRAWINGS["ranking"](style.offscreen())
    names = [label.get_text() for label in ax.get_yticklabels()]
    rows = {line.get_label(): [names[row] for row in line.get_ydata()] for line in ax.lines[:3]}
    assert rows == {"better": ["good"], "unclear": ["noise_only"], "worse": ["wrong_way"]}


def test_the_diagram_joins_the_indices_within_the_critical_difference():
    ranks = xr.Dataset({"mean_rank": ("index", [1.2, 1.9, 2.6, 4.3, 5.0])}, {"index": list("abcde")})
    ranks = ranks.assign(critical_difference=1.0, pvalue=0.001, data_sets=9).assign_attrs(alpha=0.05, measure="regret")

    def bars(ranks):
        lines = figures.critical_difference(ranks, style.offscreen()).lines
        return [list(line.get_xdata()) for line in lines if line.get_color() == style.BLUE]

    assert bars(ranks) == [[1.2, 1.9], [1.9, 2.6], [4.3, 5.0]]
    assert bars(ranks.assign(pvalue=0.2)) == [[1.2, 5.0]]


def test_many_features_are_shown_by_their_principal_components():
    from sklearn.decomposition import PCA

    X = np.random.default_rng(0).normal(size=(40, 6)) * np.arange(1, 7) + 100
    (line,) = figures.points(X, np.zeros(40), style.offscreen(projection="3d")).lines
    np.testing.assert_allclose(np.abs(line.get_data_3d()).T, np.abs(PCA(3).fit_transform(X)))


def test_a_realization_is_the_one_in_the_cube():
    from cvicube import run

    study = Study("model3", "kmeans", "rand", sigma2=[1, 25], realizations=2)
    errors = round(run(study).error[0, 1, 1, 0].item() * 200)
    ax = figures.realization(study, "model3", 25, "kmeans", number=1, ax=style.offscreen())
    assert ax.get_title() == f"kmeans: {errors} errors"
    assert sum(len(line.get_xdata()) for line in ax.lines) == 200


def test_the_wrong_shape_is_named():
    with pytest.raises(ValueError, match="select or average"):
        figures.tau_heatmap(kendall(CUBE))
    with pytest.raises(ValueError, match="select all but index"):
        figures.ranking(ranking(CUBE, by="model"))
