"""`calibrate`: the paper's study, on models fitted to one data set."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from cvicube.analysis import ranking
from cvicube.analysis.bootstrap import MIN_REALIZATIONS
from cvicube.analysis.ranker.panel import USUAL_K
from cvicube.analysis.ranker.spaces import space
from cvicube.core.counts import whole_number
from cvicube.execution import run
from cvicube.geometry import Splits, encode
from cvicube.models.fitted import Frame
from cvicube.study import Study
from cvicube.tools.advice import advise
from cvicube.tools.advice.advising import MIN_POINTS, SAMPLE, checked_k
from cvicube.tools.advice.extension import extend
from cvicube.tools.calibration.candidates import contenders, picks
from cvicube.tools.calibration.likenesses import likenesses
from cvicube.tools.calibration.result import Calibration, weighted
from cvicube.tools.inputs import as_points, row_ids
from cvicube.tools.repeating import compact, sample, seed_from

if TYPE_CHECKING:
    from distributed import Client

MAX_REALIZATIONS = 10_000
_AXES = 100  # that a draw keeps of very many features


def calibrate(
    X: Any,
    k: int | Iterable[int] = USUAL_K,
    random_state: Any = 0,
    *,
    algorithms: Any = None,
    indices: Any = None,
    realizations: int = MIN_REALIZATIONS,
    draw_size: int = 300,
    client: "Client | None" = None,
) -> Calibration:
    """Rank indices by how well they pick among clusterings of simulated data like X, and apply the best one to X.

    The candidates are `algorithms` at each `k`. Those and `indices` are given as to a `Study`. Each fitted model is
    drawn from `realizations` times, with as many points as X has, but at most `draw_size`.
    """
    points, seed = as_points(X), seed_from(random_state)
    if points.n < MIN_POINTS:
        raise ValueError(f"calibrate needs at least {MIN_POINTS} points, and there are {points.n}")
    whole_number("realizations", realizations, MIN_REALIZATIONS, MAX_REALIZATIONS)
    size = min(points.n, whole_number("draw_size", draw_size, MIN_POINTS, SAMPLE))
    ks, notes = checked_k(k, points.n)
    if ks[-1] >= size:
        raise ValueError(f"k = {ks[-1]} is too many clusters for draw_size = {size}")
    candidates, measures = contenders(algorithms, indices, ks, size, points.d)

    known, rows = sample(points, SAMPLE, seed)
    advice = advise(known, ks, random_state=seed)
    data = Splits(known, seed)
    # With so many features, the usual candidates and indices see only distances, which the principal axes keep.
    turned = algorithms is None and indices is None and known.d >= size
    if turned:
        data = compact(data, candidates[0])
    own_picks, left_out = picks(data, candidates, measures)
    models, about = likenesses(Frame.of(data.points, min(size, _AXES) if turned else None), advice, size, seed)
    usable = [one for one in measures if one.name in own_picks]
    study = Study(models, candidates, usable, realizations=realizations, seed=seed % 2**63, name="calibration")
    cube = run(study, client=client)

    ranked = ranking(weighted(cube, about["weight"]))
    labels = own_picks[ranked["index"][0].item()].labels
    if known is not points:
        notes.append(f"The models and picks rest on {SAMPLE:,} of the {points.n:,} rows. Every row has a label.")
        labels = encode(extend(points.X, rows, space(known, "given"), labels))
    if not advice.has_clusters:
        notes.insert(0, "There is no evidence of clusters. The ranking holds only if there are some all the same.")
    ids = row_ids(X, points.n)
    chosen = {name: pick.candidate.name for name, pick in own_picks.items()}
    return Calibration(study, cube, about, chosen, labels, ids, left_out, ranked, notes)
