"""The tables in docs/findings.md that come from the store of benchmarks/million.py.

python benchmarks/million_findings.py million.zarr [--realizations N]
"""

import argparse

import pandas as pd

import cvicube
from cvicube.analysis.cubes import factors, is_external
from cvicube.analysis.friedman import rank_over_data_sets
from cvicube.analysis.questions import performance
from cvicube.analysis.rankings import best_first, summarize
from cvicube.report.formats import TextTable, as_markdown, numbers
from cvicube.report.tables import level_name
from cvicube.report.verdicts import on_ranks

BEST = 8
USUAL = ["silhouette", "calinski_harabasz", "davies_bouldin", "dunn", "c_index", "trace_w"]


def show(title, text):
    print(as_markdown(TextTable(title, text.astype(str), text)), end="\n\n")


def main(store, realizations):
    cube = cvicube.open_cube(store).isel(realization=slice(realizations))
    internal = ~is_external(cube).to_numpy()
    finding, picking = performance(cube, "k"), performance(cube, "regret", target="adjusted_rand")
    partitions = finding["cells"].sel(index="adjusted_rand").sum().item()
    print(f"{partitions:,} partitions, those of k = 1 included, and {internal.sum()} internal indices\n")

    success, regret = (best_first(summarize(answers.isel(index=internal))) for answers in (finding, picking))
    s, r = success.to_dataframe(), regret.to_dataframe()
    shown = [name for name in s.index if name in (*s.index[:BEST], *r.index[:3], *USUAL)]
    shares = s[["value", "too_few", "too_many"]].set_axis(["finds k", "too few", "too many"], axis=1)
    shares = numbers(100 * shares.assign(**{"no pick": 1 - shares.sum(axis=1)}), 1)
    overall = {"rank": s["rank"], **shares, "regret": r.value.map("{:.3f}".format), "rank by regret": r["rank"]}
    show("Overall", pd.DataFrame(overall).loc[shown])
    show("Worse than random at finding k", shares[s.gain_high < 0].assign(rule=s.rule))
    for result, table in ((success, s), (regret, r)):
        width = (table.high - table.low).max() / 2
        print(f"{result.measure}: a random pick has {table.baseline.mean():.3f}, and intervals are within {width:.3f}")
        print(f"    better than random: {(table.gain_low > 0).sum()}; worse: {(table.gain_high < 0).sum()}")
    for answers in (finding, picking):
        print(on_ranks(rank_over_data_sets(answers)))
    print(f"The best adjusted Rand index lies at the true k in {summarize(finding).value[~internal].item():.1%}\n")

    levels = {}
    for factor in [*factors(cube), "algorithm"]:
        table = 100 * summarize(finding.isel(index=internal), factor).value.to_pandas()
        levels |= {level_name(factor, level): row for level, row in table.iterrows()}
    levels = pd.DataFrame(levels).T.rename_axis("level")
    best = levels.idxmax(axis=1) + " (" + levels.max(axis=1).map("{:.0f}".format) + ")"
    show("Finds k (%), by factor", numbers(levels[list(dict.fromkeys([*shown[:2], *USUAL[:2]]))], 0).assign(best=best))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store")
    parser.add_argument("--realizations", type=int, help="use only the first of them")
    main(**vars(parser.parse_args()))
