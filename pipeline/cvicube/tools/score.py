"""Scoring a clustering that the user already has."""

import warnings
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pandas as pd

from cvicube import algorithms
from cvicube.core.names import one_of
from cvicube.core.seeds import RandomState, seed_from
from cvicube.core.status import Status, Undefined
from cvicube.files import Table
from cvicube.files.sheet import Names, Omission
from cvicube.geometry import Points, encode
from cvicube.geometry.checks import checked_points, notes_after_steps
from cvicube.geometry.memberships import as_memberships
from cvicube.geometry.metrics import Metric, metric_named
from cvicube.indices import index
from cvicube.tools.inputs import labelled_points
from cvicube.tools.labelings import Labeling, Noise, aligned, on_same_points, read_labeling, several
from cvicube.tools.measuring import Measured, Measurer
from cvicube.tools.pipelines import before_clusterer, was_fitted_to
from cvicube.tools.selection import Selection, choose, selection

if TYPE_CHECKING:
    from distributed import Client

_NOISE = get_args(Noise)
_TRANSFORMED = "The pipeline's steps before its clusterer were applied."
_FATES = {
    "omit": "were left out",
    "nearest": "joined their nearest cluster",
    "singletons": "count as clusters of one",
    "cluster": "count as one cluster",
}


def score(
    X: Any,
    labels: Any = None,
    truth: Any = None,
    indices: Any = None,
    metric: Metric = "euclidean",
    *,
    use: str | None = None,
    columns: Names | None = None,
    algorithm: Any = None,
    memberships: Any = None,
    annotation: Any = None,
    noise: Noise | None = None,
    noise_label: Hashable = -1,
    random_state: RandomState = 0,
    client: "Client | None" = None,
    return_widths: bool = False,
) -> Any:
    """Score a clustering, or several side by side.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame, AnnData, Table or None
        A row for each point or, with ``metric="precomputed"``, their distances. External indices do without it.
    labels : array-like, str, or a dict, list or DataFrame of them
        A label of any type for each point, or the name of a column of `X` or of its `obs`.
    truth : array-like or str, optional
        The true classes, which add the external indices.
    indices : str, Index, callable or a list of them, optional
        By default, all that apply and are affordable, with estimates where all pairs would be slow. A named index is
        always exact.
    metric : str or callable
        One of SciPy's, "gower", "spearman", "abs_cosine", "abs_correlation" or "precomputed".
    use : str, optional
        An AnnData's "X", "raw", layer or embedding. By default "X_pca", if it is there.
    columns : str or list of str, optional
        A DataFrame's features. By default, all but ids, text, labels and other clusterings.
    algorithm : str, Algorithm, estimator or callable, optional
        What made the labels, which adds the indices that cluster again. A Pipeline's clusters are judged after its
        earlier steps.
    memberships : array-like, optional
        Each point's share in each cluster, which adds the fuzzy indices. Without `labels`, the greatest is the label.
    annotation : path, dict, Series or DataFrame, optional
        The functional classes of the rows, by id, which add the biological indices.
    noise : {"omit", "nearest", "singletons", "cluster"}, optional
        What becomes of noise. By default it is left out, but is one more cluster where labelings differ in it.
        External indices count every point: noise is one more cluster unless another way than "omit" is asked for.
    noise_label : hashable
        The label that marks noise.
    random_state : int, Generator or None
        Seeds the resampling and the estimates.
    client : distributed.Client, optional
        Spreads long passes over the pairs.
    return_widths : bool
        Also return each point's silhouette width, from the same pass over the pairs.

    Returns
    -------
    scores : pandas.Series or pandas.DataFrame
        The values by index, with a column for each of several labelings. NaN means undefined. Its `attrs` hold
        `greater_is_better`, `left_out`, `notes` and `steps`, and, by labeling if there are several, `k`, `sizes`,
        `noise`, `undefined` and `standard_errors`.
    widths : pandas.Series or pandas.DataFrame
        Only with `return_widths`. They are NaN for points that were left out, and where the silhouette is undefined.

    Examples
    --------
    >>> scores = score([0, 1, 10, 11], ["a", "a", "b", "b"])
    >>> float(scores["calinski_harabasz"]), scores.attrs["sizes"]
    (200.0, {'a': 2, 'b': 2})
    """
    seed = seed_from(random_state)
    way: Noise = one_of("way to treat noise", noise, _NOISE) if noise else "omit"
    if return_widths and X is None:
        raise ValueError("silhouette widths need the points")
    fitted = None
    if columns is None and was_fitted_to(algorithm, X):
        algorithm, fitted = before_clusterer(algorithm, X)
    points, given, classes, memberships = _matched(X, labels, truth, memberships, metric, use, columns, fitted)
    _warn_of_omissions(points, X)
    refit = None if algorithm is None else algorithms.algorithm(algorithm)
    if refit and points:
        refit, points = refit.unwrapped(points, seed)
        points.notes = tuple(notes_after_steps(points.notes, points))
    is_one, among = list(given) == [None], points or len(np.asarray(classes))
    labelings = {
        name: read_labeling(one, among, way, noise_label, "labels" if is_one else f"labels in {name!r}")
        for name, one in given.items()
    }
    compared = on_same_points(labelings, omit=bool(noise)) if points and way == "omit" and not is_one else None
    labelings = compared or labelings

    chosen, left_out, estimated = choose(indices, points, labelings.values(), annotation)
    measurer = Measurer(chosen.indices, points, classes, refit, seed, estimated, client, return_widths)
    measured = {name: measurer(labeling, memberships) for name, labeling in labelings.items()}
    if skipped := _skipped_by_all(list(measured.values())):
        for one in chosen.indices:
            is_asked_for = indices is not None or (
                annotation is not None and (one.needs, one.kind) == ("annotation", "internal")
            )
            if is_asked_for and one.name in skipped:
                raise ValueError(f"{one.name}: {skipped[one.name]}")
        chosen, measured = _without(skipped, chosen, measured)

    notes = list(points.notes if points else ())
    notes += _noise_notes(labelings, way, bool(compared), noise, classes is not None)
    if estimates := dict.fromkeys(name for one in measured.values() for name in one.standard_errors):
        notes.append(f"These are estimates from a sample of the rows, and exact when named: {', '.join(estimates)}.")
    shared = {"greater_is_better": dict(chosen.greater_is_better), "left_out": left_out | skipped}
    shared |= {"notes": notes, "steps": list(points.steps if points else ())}
    each = {name: _facts(labelings[name], one) for name, one in measured.items()}
    if is_one:
        result = pd.Series(np.array(measured[None].values), chosen.names.view(), copy=False)
        result.attrs = shared | each[None]
    else:
        result = pd.DataFrame({name: one.values for name, one in measured.items()}, chosen.names.view())
        result.attrs = shared | {
            key: {name: its[key] for name, its in each.items()} for key in next(iter(each.values()))
        }
    if not (return_widths and points):
        return result
    widths = pd.DataFrame({name: one.widths for name, one in measured.items()}, points.ids)
    return result, widths.iloc[:, 0].rename("silhouette") if is_one else widths


def silhouette_widths(
    X: Any,
    labels: Any,
    metric: Metric = "euclidean",
    *,
    use: str | None = None,
    columns: Names | None = None,
    noise_label: Hashable = -1,
) -> pd.Series:
    """Return each point's silhouette width, from -1 to 1.

    Parameters
    ----------
    X, labels, metric, use, columns, noise_label
        As in `score`, for one labeling.

    Returns
    -------
    pandas.Series
        The widths under the rows' own names. Noise is left out, as NaN.

    Examples
    --------
    >>> silhouette_widths([0, 1, 10], [0, 0, 1]).round(2).tolist()
    [0.9, 0.89, 0.0]
    """
    points, (labels,) = labelled_points(X, [labels], metric, use=use, columns=columns)
    _warn_of_omissions(points, X)
    labeling = read_labeling(aligned(labels, None), points, "omit", noise_label)
    measured = Measurer([index("silhouette")], points, with_widths=True)(labeling)
    for problem in measured.undefined.values():
        raise Undefined(f"the silhouette is undefined: {problem}", problem.status)
    return pd.Series(measured.widths, points.ids, name="silhouette")


def _matched(
    X: Any, labels: Any, truth: Any, memberships: Any, metric: Any, use: str | None, columns: Names | None, fitted: Any
) -> tuple[Points | None, Mapping[Hashable, Any], Any, Any]:
    """Return the points, and in their order the labelings by name (None if there is one), classes and memberships.

    `fitted` takes the place of X's features if a Pipeline has transformed them.
    """
    if X is None and truth is None:
        raise ValueError("give the points, the true labels, or both")
    if labels is None and memberships is None:
        raise ValueError("labels must hold one label a point, not None")
    if isinstance(labels, list) and labels and _are_columns(labels, X):
        labels = dict(zip(labels, labels, strict=True))
    if (given := several(labels)) == {}:
        raise ValueError("there are no labelings to score")
    parts = [truth, memberships, *([labels] if given is None else given.values())]
    if X is None:
        points, parts = None, [None if one is None else aligned(one, truth) for one in parts]
    elif fitted is not None:
        ids = X.index if isinstance(X, pd.DataFrame) else None
        parts = [X[one] if isinstance(one, str) and one in getattr(X, "columns", ()) else one for one in parts]
        points = checked_points(fitted, metric_named(metric), ids=ids, steps=[_TRANSFORMED])
        parts = [None if one is None else aligned(one, ids) for one in parts]
    else:
        points, parts = labelled_points(X, parts, metric, use=use, columns=columns)
    truth, memberships, *parts = parts
    classes = None if truth is None else encode(truth, points.n if points else None, "true labels")
    n = points.n if points else len(np.asarray(classes))
    shares = None if memberships is None else as_memberships(memberships, n)
    if labels is None and shares is not None:
        parts = [np.asarray(getattr(memberships, "columns", range(shares.shape[1])))[shares.argmax(axis=1)]]
    given = several(parts[0], n) if given is None else dict(zip(given, parts, strict=True))
    if given == {}:
        raise ValueError("there are no labelings to score")
    if given and shares is not None and len(given) > 1:
        raise ValueError("memberships belong to one clustering, and several were given")
    return points, given or {None: parts[0]}, classes, shares


def _are_columns(names: list[Any], X: Any) -> bool:
    rows = X.ids if isinstance(X, Table) else getattr(X, "obs", X)
    has_names = isinstance(rows, pd.DataFrame | pd.Index)
    return has_names and len(names) != len(rows) and all(isinstance(one, str) for one in names)


def _warn_of_omissions(points: Points | None, X: Any) -> None:
    """A Series does not show its notes, and no column should be left out unseen."""
    if points and isinstance(X, pd.DataFrame) and any(isinstance(note, Omission) for note in points.notes):
        warnings.warn(" ".join(points.notes), stacklevel=3)


def _skipped_by_all(measured: list[Measured]) -> dict[str, str]:
    """Return the reason for each index that applies to none of the labelings."""
    if not measured[0].undefined:
        return {}
    skipped = [
        {name: str(why) for name, why in one.undefined.items() if why.status == Status.SKIPPED} for one in measured
    ]
    return {name: why for name, why in skipped[0].items() if all(name in its for its in skipped)}


def _without(
    skipped: Mapping[str, str], chosen: Selection, measured: dict[Hashable, Measured]
) -> tuple[Selection, dict[Hashable, Measured]]:
    kept = [i for i, one in enumerate(chosen.indices) if one.name not in skipped]
    return selection(*(chosen.indices[i] for i in kept)), {
        name: one._replace(
            values=[one.values[i] for i in kept],
            undefined={i: why for i, why in one.undefined.items() if i not in skipped},
        )
        for name, one in measured.items()
    }


def _facts(labeling: Labeling, measured: Measured) -> dict[str, Any]:
    return {
        "k": len(labeling.sizes),
        "sizes": labeling.sizes,
        "noise": labeling.noise,
        "undefined": {name: str(why) for name, why in measured.undefined.items()},
        "standard_errors": measured.standard_errors,
    }


def _noise_notes(
    labelings: Mapping[Hashable, Labeling], way: str, differ: bool, asked: Noise | None, has_truth: bool
) -> list[str]:
    fate = _FATES["cluster" if differ and not asked else way]
    notes = [
        f"{'' if name is None else f'In {name}, '}{100 * one.noise:.3g}% of the points are noise, and {fate}."
        for name, one in labelings.items()
        if one.placed is not None
    ]
    if differ and asked:
        common = max(len(one.labels) for one in labelings.values())
        notes.append(f"The labelings are compared on the {common:,} points that none of them calls noise.")
    elif differ:
        notes.append(
            'So all are scored on the same points. `noise="nearest"` puts noise in the nearest cluster, and '
            '`noise="omit"` keeps only the points that none calls noise.'
        )
    if notes and has_truth and fate == _FATES["omit"]:
        notes.append("The external indices count every point, with noise as one more cluster.")
    return notes
