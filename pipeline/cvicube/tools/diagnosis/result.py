"""What `diagnose` returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from cvicube.analysis.structure import LEVEL, Verdict, merging
from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import cached
from cvicube.core.names import some
from cvicube.geometry import Points
from cvicube.report import plain
from cvicube.tools.diagnosis.markers import strongest
from cvicube.tools.diagnosis.resampling import Resampled
from cvicube.tools.diagnosis.verdicts import HOLDS, MERGE, OUTLIERS, SPLIT, TOO_SMALL, Case
from cvicube.tools.labelings import Labeling
from cvicube.tools.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from cvicube.report.overview import Overview

_UNSTABLE = 0.6  # the mean Jaccard similarity below which, by fpc's manual, a cluster should not be trusted
_POOR_AGREEMENT = 0.7
_MARKERS, _SHOWN_MARKERS, _DRAWN_MARKERS = 10, 3, 40
_NAMED = 20  # clusters or groups in a sentence


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Result):
    """A verdict on each cluster, with its evidence.

    Attributes
    ----------
    clusters : DataFrame
        By label: `size`, `silhouette`, `stability`, the `nearest` cluster, the `separation` from it, whether they are
        `distinct` with the `evidence` and its `pvalue`, whether it hides a `split`, its `markers`, the covariates that
        it `follows`, the `verdict`, and the label that it has once `merged`.
    points : DataFrame
        By row id: the `cluster` after merging, the label as `given`, and the `silhouette` and `confidence` under it.
    labels : ndarray
        The labels, in the order of the input, with each group of indistinct clusters named after its largest.
    k : int
        The number of clusters after merging. Outliers, and clusters too small to tell, do not count.
    markers : DataFrame
        By cluster, its ten strongest features, with the `effect` in standard deviations against all other points.
    covariates : DataFrame
        By cluster and covariate: a `strength` from 0 to 1, the `pattern`, and whether the cluster `follows` it.
    """

    given: np.ndarray
    labeling: Labeling
    judged_in: tuple[Points, str]  # and words for that space, if it is not the data as given
    # The rest leave out noise, and number the clusters as `labeling` does.
    structure: Verdict
    cases: list[Case]
    widths: Floats
    silhouettes: Floats
    resampled: Resampled | None
    effects: pd.DataFrame
    associations: pd.DataFrame

    references: ClassVar[tuple[str, ...]] = (
        "Hennig C (2007). Cluster-wise assessment of cluster stability. Computational Statistics and Data Analysis "
        "52, 258-271.",
    )

    @cached
    def labels(self) -> np.ndarray:
        merged = self.given.copy()
        merged[self.labeling.rows] = self._names[[case.joins for case in self.cases]][self.labeling.labels]
        return merged

    @property
    def k(self) -> int:
        return len({case.joins for case in self.cases if case.is_tested})

    @cached
    def clusters(self) -> pd.DataFrame:
        table = pd.DataFrame(map(self._row, self._order), pd.Index(self._names[self._order], name="cluster"))
        return table.assign(nearest=np.fromiter(map(self._nearest, self._order), object))

    @cached
    def points(self) -> pd.DataFrame:
        values = np.full((2, len(self.given)), np.nan)
        values[0, self.labeling.rows] = self.widths
        values[1, self.labeling.rows] = self.resampled.stability.by_point if self.resampled else np.nan
        columns = {"cluster": self.labels, "given": self.given, "silhouette": values[0], "confidence": values[1]}
        return pd.DataFrame(columns, self.request.points.ids)

    @cached
    def markers(self) -> pd.DataFrame:
        best, effects = zip(self._order, self._strongest(_MARKERS), strict=True), self.effects
        rows = [(self._names[c], effects.columns[j], effects.iat[c, j]) for c, columns in best for j in columns]
        return pd.DataFrame(rows, columns=["cluster", "feature", "effect"]).set_index("cluster")

    @cached
    def covariates(self) -> pd.DataFrame:
        table = self.associations.sort_values("cluster", key=lambda c: np.argsort(self._order)[c], kind="stable")
        return table.assign(cluster=self._names[table["cluster"]]).set_index(["cluster", "covariate"])

    @property
    def verdict(self) -> str:
        total, holding, groups = len(self.cases), self._with(HOLDS), self._groups
        if total == 1:
            return "The one cluster " + ("hides a split." if self._with(SPLIT) else "hides no split.")
        if len(holding) == total:
            every = "Both" if total == 2 else f"All {total}"
            sentences = [f"{every} clusters hold: each is distinct from its nearest, and none hides a split."]
        elif self.k == 1 and groups:
            sentences = [f"No cluster holds: {_listed(groups[0], ' + ')} are not distinct, and merge into one."]
        elif groups:
            joined = _listed((" + ".join(map(str, group)) for group in groups), "; ")
            sentences = [f"The {total} clusters come to {self.k}, as these are not distinct: {joined}."]
            sentences += [f"Holding as they are: {_listed(holding)}."] * bool(holding)
        else:
            count = f"Of {total} clusters, {len(holding) or 'none'} hold{'s' * (len(holding) < 2)}"
            sentences = [f"{count}: {_listed(holding)}." if holding else f"{count}."]
        table = self.clusters
        remarks = {
            "Hiding a split": table.index[table["split"]],
            "Outliers": self._with(OUTLIERS),
            "Too small to tell": self._with(TOO_SMALL),
            "Distinct, but unstable under resampling": self._unstable,
        }
        for name, its in self._followed.groupby(level="covariate", sort=False):
            remarks[f"Following {name}, which may be what sets them apart"] = its.index.get_level_values("cluster")
        return " ".join([*sentences, *(f"{what}: {_listed(its)}." for what, its in remarks.items() if len(its))])

    @property
    def notes(self) -> list[str]:
        notes, resampled = list(self.request.notes), self.resampled
        if noise := len(self.given) - len(self.labeling.rows):
            notes.append(f"{noise:,} of the {len(self.given):,} points are noise. They keep their label, untested.")
        whole = f"more than one population in all the points (p = {self.structure.pvalue:.2g})"
        if self.structure.clustered and self.k == 1 and self._groups:
            notes.append(f"The structure verdict finds {whole}, but these labels follow no clear border between them.")
        elif self.k > 1 and not self.structure.clustered:
            notes.append(f"The structure verdict does not find {whole}, so the evidence is only that of the pairs.")
        followed = set(self._followed.index.get_level_values("covariate"))
        if others := [name for name in self.request.options["covariates"] or () if name not in followed]:
            notes.append(f"No cluster follows {plain.in_words(others, 'or')}.")
        if resampled:
            agreement, is_poor = f"an adjusted Rand index of {resampled.agreement:.2f}", self._is_poorly_reproduced
            if self.request.options["algorithm"] is None:
                notes.append(
                    f"Resamples were clustered by {resampled.algorithm}, which came closest to the labels, with "
                    f"{agreement}." + " So stability may be too low; name the algorithm if you can." * is_poor
                )
            elif is_poor:
                notes.append(
                    f"{resampled.algorithm} does not give these labels again: it has {agreement} with them. Either "
                    "they are unstable, or it had other parameters and their stability is understated."
                )
            if resampled.rows:
                notes.append(f"Each resample holds {resampled.rows:,} points, so a rare cluster may look unstable.")
        return notes

    @property
    def method(self) -> str:
        rule, resampled, stability = merging.Rule(), self.resampled, ""
        if resampled:
            kind = f"samples of {resampled.rows:,} points" if resampled.rows else "bootstrap samples"
            stability = (
                f" Stability is a cluster's mean Jaccard similarity to its best match in "
                f"{self.request.options['resamples']:,} {kind}, clustered by {resampled.algorithm} (Hennig, 2007)."
            )
        return (
            f"The clusters were judged {self.judged_in[1] or 'on the data as given'}. "
            f"Two were distinct if they were better separated than the best 2-means cut of {merging.DRAWS} "
            f"uniform clouds with their covariance (p ≤ {merging.GAP_LEVEL}), if they shared no nearest neighbours, or "
            "if they shared few and a test that sees no labels found more than one population in their points "
            f"(p ≤ {rule.level}). Others were merged, the most overlapping first, as were all but rare ones if that "
            f"test gave p > {merging.ONE_POPULATION} on the whole. A cluster hid a split if the test found several "
            f"populations in it (p ≤ {LEVEL}) and its pieces were distinct.{stability}"
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        table = self.clusters
        tested = [f" (p = {p:.2g})" if p == p else "" for p in table["pvalue"]]
        shown = table[["size", "silhouette", "stability", "nearest", "separation", "evidence", "verdict"]]
        tables = {"Clusters": shown.assign(evidence=table["evidence"] + tested)}
        if len(self.markers):
            tables["Markers, with their effects in standard deviations"] = table[["markers"]]
        return tables | ({"Clusters that follow a covariate": self._followed} if len(self._followed) else {})

    def facts(self) -> dict[str, Any]:
        resampled = {"algorithm": self.resampled.algorithm if self.resampled else None}
        by_point = {name: self.points[name].to_numpy() for name in ("silhouette", "confidence")}
        return self._attributes("k", "clusters", "markers", "covariates", "labels") | resampled | by_point

    def to_frame(self) -> pd.DataFrame:
        """Return `points`."""
        return self.points.copy()

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw each cluster's mean silhouette and its stability under resampling, beside its verdict."""
        from cvicube.report.figures.diagnosis import verdicts

        return verdicts(self.clusters, ax)

    def figures(self) -> dict[str, Callable[["Axes"], object]]:
        from cvicube.report.figures.diagnosis import marker_effects

        figures = super().figures()
        if self._groups and self.k > 1:
            merged = self._overview_of(np.array([case.joins for case in self.cases])[self.labeling.labels])
            figures[f"The clusters after merging{merged.scope}."] = merged.scatter
        if len(self.markers):
            best = self._strongest(int(np.clip(_DRAWN_MARKERS // len(self.cases), 1, _MARKERS)))
            drawn = self.effects.iloc[self._order, pd.unique(np.concatenate(best))]
            caption = "The strongest markers: each cluster's mean less that of all other points."
            figures[caption] = lambda ax: marker_effects(drawn.set_axis(self.clusters.index), ax)
        return figures

    def space(self, rows: Ints) -> tuple[Points, str]:
        points, where = self.judged_in
        return points.subset(rows), where

    @cached
    def _overview(self) -> "Overview":
        """The pictures show the labels as they were given, which the tables are about."""
        return self._overview_of(self.labeling.labels)

    def _overview_of(self, clusters: Ints) -> "Overview":
        """It is given the clusters' places in the table, so that it keeps their order, and then told their names."""
        from cvicube.report.overview import Overview

        places = np.full(len(self.given), -1)
        places[self.labeling.rows] = np.argsort(self._order)[clusters]
        overview = Overview(places, self.space, self.request.seed)
        names = self.clusters.index
        overview.names, overview.sizes.index = names[overview.names], names[overview.sizes.index]
        return overview

    @cached
    def _names(self) -> np.ndarray:
        return self.given[self.labeling.rows[np.unique(self.labeling.labels, return_index=True)[1]]]

    @cached
    def _order(self) -> Ints:
        """Names sort as people expect: "c2" before "c10"."""
        padded = pd.Series(self._names).astype(str).str.replace(r"\d+", lambda digits: digits[0].zfill(20), regex=True)
        return np.argsort(self._names if self._names.dtype.kind in "iuf" else padded.to_numpy(), kind="stable")

    @property
    def _followed(self) -> pd.DataFrame:
        return self.covariates[self.covariates["follows"]].drop(columns="follows")

    @property
    def _groups(self) -> list[list[Any]]:
        merging = self.clusters[self.clusters["verdict"].str.startswith(MERGE)]
        return [list(its.index) for _, its in merging.groupby("merged", sort=False)]

    @property
    def _is_poorly_reproduced(self) -> bool:
        return self.resampled is not None and self.resampled.agreement < _POOR_AGREEMENT

    @property
    def _unstable(self) -> list[Any]:
        """An algorithm that does not give the labels says nothing against them."""
        stability = self.clusters["stability"]
        return [name for name in self._with(HOLDS) if stability[name] < _UNSTABLE and not self._is_poorly_reproduced]

    def _with(self, verdict: str) -> list[Any]:
        return list(self.clusters.index[self.clusters["verdict"] == verdict])

    def _nearest(self, cluster: int) -> Any:
        return None if (other := self.cases[cluster].nearest) < 0 else self._names[other]

    def _row(self, cluster: int) -> dict[str, Any]:
        case, effects = self.cases[cluster], self.effects.iloc[cluster]
        markers = effects.iloc[strongest(effects, _SHOWN_MARKERS)].items()
        followed = self.associations[self.associations["follows"] & (self.associations["cluster"] == cluster)]
        return {
            "size": np.count_nonzero(self.labeling.labels == cluster),
            "silhouette": self.silhouettes[cluster],
            "stability": self.resampled.stability.by_cluster[cluster] if self.resampled else np.nan,
            "nearest": self._nearest(cluster),
            "separation": case.separation,
            "distinct": case.finding.is_distinct,
            "evidence": case.finding.reason,
            "pvalue": case.finding.pvalue,
            "split": case.splits,
            "verdict": f"{MERGE} {self._nearest(cluster)}" if case.verdict == MERGE else case.verdict,
            "merged": self._names[case.joins],
            "markers": ", ".join(f"{feature} ({effect:+.1f})" for feature, effect in markers),
            "follows": ", ".join(map(str, followed["covariate"])),
        }

    def _strongest(self, count: int) -> list[Ints]:
        """Return the columns of each cluster's markers, in the order of the table."""
        return [strongest(self.effects.iloc[cluster], count) for cluster in self._order]


def _listed(items: Iterable[Any], separator: str = ", ") -> str:
    return some(items, _NAMED, separator)
