"""The tables and the figure in docs/findings.md that come from a store of the preset brun2007.

python benchmarks/paper_findings.py results/brun2007.zarr [--figure docs/figures/three-questions.png]
"""

import argparse

import pandas as pd
from matplotlib.figure import Figure

import cvicube
from cvicube.analysis import QUESTIONS, ranking, summary
from cvicube.report import figures, verdicts

DRAWN = ["hubert_within", "trace_w", "invariant", "fom", "silhouette", "stability_knn", "dunn"]
TITLES = {"pooled": "Noise levels pooled (the paper)", "level": "At one noise level", "regret": "Picking the algorithm"}


def main(store, figure):
    cube = cvicube.open_cube(store).compute()
    for external in (False, True):
        overall = {question: ranking(cube, question, external=external) for question in QUESTIONS if question != "k"}
        table = pd.DataFrame({question: result.value.to_series() for question, result in overall.items()})
        table["beats random"] = (ranking(cube, "regret", "model", external).gain_low > 0).sum("model").to_series()
        print(table.sort_values("regret").round(3).to_string())
        for question, result in overall.items():
            width = (result.high - result.low).max().item() / 2
            print(f"{question}: baseline {result.baseline[0].item():.3f}, intervals within {width:.3f}")

    level = ranking(cube, "level", ["model", "algorithm"])
    print(
        "\n", *verdicts.on_every_model(ranking(cube, "regret", "model")), *verdicts.on_every_algorithm(level), sep="\n"
    )
    print("\nThe best tau at one noise level", level.value.max("index").to_pandas().round(2).to_string(), sep="\n")

    paper = cvicube.Study.preset("brun2007")
    models = [{"use": name, "sizes": [180, 20]} for name in ("model1", "model6")]
    unequal = ranking(cvicube.run(paper.replace(models=models, indices=DRAWN)), "regret", "model")
    print("\nRegret with classes of 180 and 20 points")
    print(unequal.value.to_pandas().assign(random=unequal.baseline[:, 0]).round(3).to_string())

    if figure:
        panels = Figure(figsize=(10.5, 2.6), layout="constrained").subplots(1, len(TITLES), sharey=True)
        for ax, (question, title) in zip(panels, TITLES.items(), strict=True):
            figures.ranking(summary(cube.sel(index=DRAWN), question), ax).set_title(title, fontsize=11, pad=18)
            ax.set_xlim(*((-0.05, 1) if QUESTIONS[question].greater_is_better else (0, None)))
        figures.save(panels[0], figure, dpi=130)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store")
    parser.add_argument("--figure")
    main(**vars(parser.parse_args()))
