"""Kernels for the ranker's features. None passes over all pairs, since a data set has hundreds of candidates.

Each takes a stack of labelings and their clusters' `sizes`, padded with zeros, and gives a row for each labeling, with
the values that the names above it list. Greater is better for all of them.
"""

import math

from cvicube.core.arrays import Floats, Ints
from cvicube.jit import kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, absolute, exp, full, load, maximum, minimum, positions, sqrt, store, total, where
from cvicube.jit.steps import cholesky, mahalanobis, squared_distances

GRAPH = (
    *("uncut", "uncut_near", "worst_conductance", "mean_conductance", "modularity"),
    *("worst_valley", "mean_valley", "peak_valley"),
)


@kernel
def along_graph(
    stack: Ints, ks: Ints, sizes: Ints, neighbours: Ints, lengths: Floats, radii: Floats, tree: Ints, gaps: Floats
) -> Floats:
    """How few of the neighbour graph's edges leave each cluster, and how sparse the densest way out is."""
    (n, count), out, most = neighbours.shape, zeros(len(stack), 8), sizes.shape[1]
    leaving, way_out, typical, peak = empty(most), empty(most), empty(most), empty(most)
    for v in range(len(stack)):
        labels, k, near = stack[v], ks[v], 0.0
        for c in range(k):
            leaving[c], way_out[c], typical[c], peak[c] = 0.0, math.inf, 0.0, math.inf
        for i in range(n):
            a = labels[i]
            typical[a] += radii[i]
            peak[a] = min(peak[a], radii[i])
            for rank in range(count):
                j = neighbours[i, rank]
                if labels[j] != a:
                    b, width = labels[j], max(lengths[i, rank], max(radii[i], radii[j]))
                    near += rank < 3
                    leaving[a], leaving[b] = leaving[a] + 0.5, leaving[b] + 0.5
                    way_out[a], way_out[b] = min(way_out[a], width), min(way_out[b], width)
        for edge in range(n - 1):
            i, j = tree[0, edge], tree[1, edge]
            if labels[i] != labels[j]:
                a, b, width = labels[i], labels[j], max(gaps[edge], max(radii[i], radii[j]))
                way_out[a], way_out[b] = min(way_out[a], width), min(way_out[b], width)
        cut = by_chance = 0.0
        out[v, 2] = out[v, 5] = out[v, 7] = math.inf
        for c in range(k):
            size = sizes[v, c]
            closed, valley = -math.log(leaving[c] / (count * size) + 2e-3), math.log(way_out[c] * size / typical[c])
            cut, by_chance = cut + leaving[c] / (count * n), by_chance + size * size / (n * n)
            out[v, 2], out[v, 3] = min(out[v, 2], closed), out[v, 3] + closed / k
            out[v, 5], out[v, 6] = min(out[v, 5], valley), out[v, 6] + valley / k
            out[v, 7] = min(out[v, 7], math.log(way_out[c] / peak[c]))
        out[v, 0], out[v, 1], out[v, 4] = -math.log(cut + 1e-3), -math.log(near / (3 * n) + 1e-3), 1 - cut - by_chance
    return out


TREE = ("nothing_hidden", "weakest_split", "split_margin", "whole_branches")


@kernel
def along_tree(stack: Ints, ks: Ints, ends: Ints, heights: Floats) -> Floats:
    """The highest merge inside a cluster, the lowest of the k - 1 highest between clusters, and how many are cut.

    The merges come highest first.
    """
    out = empty(len(stack), 4)
    for v in range(len(stack)):
        hidden, weakest, cut = heights[len(heights) - 1], 0.0, 0
        for edge in range(len(heights)):
            if stack[v, ends[0, edge]] == stack[v, ends[1, edge]]:
                hidden = max(hidden, heights[edge])
            else:
                cut += 1
                weakest = heights[edge] if cut < ks[v] else weakest
        out[v, 0], out[v, 1], out[v, 2], out[v, 3] = -hidden, weakest, weakest - hidden, -math.log(cut / (ks[v] - 1))
    return out


@kernel
def moments(stack: Ints, sizes: Ints, X: Floats) -> tuple[Floats, Floats]:
    """Return each cluster's centroid, and its points' mean squared distance to it."""
    (n, d), most = X.shape, sizes.shape[1]
    centres, variances = zeros(len(stack), most, d), zeros(len(stack), most)
    for v in range(len(stack)):
        for i in range(n):
            c = stack[v, i]
            share = 1 / sizes[v, c]
            for j in range(d):
                centres[v, c, j] += X[i, j] * share
        for i in range(n):
            c, square = stack[v, i], 0.0
            for j in range(d):
                square += (X[i, j] - centres[v, c, j]) * (X[i, j] - centres[v, c, j])
            variances[v, c] += square / sizes[v, c]
    return centres, variances


CENTRES = (
    *("margin", "worst_margin", "silhouette", "mean_silhouette", "worst_silhouette", "nearest_own"),
    *("worst_dip", "mean_dip", "dip_evidence", "worst_apart", "mean_apart"),
)


@kernel
def between_centres(stack: Ints, ks: Ints, sizes: Ints, X: Floats, centres: Floats, variances: Floats) -> Floats:
    """Silhouettes from centroids and from root mean square distances; and, on the line between each two centroids,
    the dip in the middle and the separation. Each cluster's points are gathered, so that lanes run over them."""
    (n, d), most, out = X.shape, sizes.shape[1], zeros(len(stack), 11)
    columns, starts, filled = zeros(d, n + WIDTH), integers(most + 1), integers(most)
    home, nearest, next_best = empty(n + WIDTH), empty(n + WIDTH), empty(n + WIDTH)
    at_home, midway, spreads = empty(most, most), empty(most, most), empty(most, most)
    for v in range(len(stack)):
        k, its = ks[v], centres[v]
        for c in range(k):
            starts[c + 1], filled[c] = starts[c] + sizes[v, c], starts[c]
        for i in range(n):
            for j in range(d):
                columns[j, filled[stack[v, i]]] = X[i, j]
            filled[stack[v, i]] += 1
        out[v, 1] = out[v, 4] = out[v, 6] = out[v, 8] = out[v, 9] = math.inf
        for a in range(k):
            size = sizes[v, a]
            for i in range(0, size, WIDTH):
                store(squared_distances(columns, starts[a] + i, its, a), home, i)
                store(math.inf, nearest, i)
                store(math.inf, next_best, i)
            for b in range(k):
                if b == a:
                    continue
                apart = 1e-18
                for j in range(d):
                    apart += (its[a, j] - its[b, j]) * (its[a, j] - its[b, j])
                ends = middle = squares = full(0.0)
                for i in range(0, size, WIDTH):
                    away, real = squared_distances(columns, starts[a] + i, its, b), positions(i) < size
                    along = 0.5 + (load(home, i) - away) * (0.5 / apart)  # 0 at its own centroid, 1 at the other
                    ends += where(real, where(absolute(along) < 0.2, 1.0, 0.0), 0.0)
                    middle += where(real, where(absolute(along - 0.5) < 0.2, 1.0, 0.0), 0.0)
                    squares += where(real, along * along, 0.0)
                    store(minimum(away, load(nearest, i)), nearest, i)
                    store(minimum(away + variances[v, b], load(next_best, i)), next_best, i)
                at_home[a, b], midway[a, b] = total(ends), total(middle)
                spreads[a, b] = math.sqrt(total(squares) / size)
            margins = widths = own = full(0.0)
            for i in range(0, size, WIDTH):
                real, square = positions(i) < size, load(home, i)
                inner, outer = sqrt(square), sqrt(load(nearest, i))
                margins += where(real, (outer - inner) / (maximum(outer, inner) + 1e-18), 0.0)
                own += where(real, where(outer < inner, 0.0, 1.0), 0.0)
                inner, outer = sqrt((square + variances[v, a]) * (size / max(size - 1, 1))), sqrt(load(next_best, i))
                widths += where(real, (outer - inner) / (maximum(outer, inner) + 1e-18), 0.0)
            margin, width = total(margins) / size, total(widths) / size * (size > 1)
            out[v, 0], out[v, 1] = out[v, 0] + margin * size / n, min(out[v, 1], margin)
            out[v, 2], out[v, 3], out[v, 4] = out[v, 2] + width * size / n, out[v, 3] + width / k, min(out[v, 4], width)
            out[v, 5] += total(own) / n
        for a in range(k):
            dip = separation = math.inf
            for b in range(k):
                if b != a:
                    lesser, between = min(at_home[a, b], at_home[b, a]), midway[a, b] + midway[b, a]
                    dip = min(dip, math.log((lesser + 1) / (between + 1)))
                    separation = min(separation, -math.log(spreads[a, b] + spreads[b, a] + 0.02))
                    out[v, 8] = min(out[v, 8], (lesser - between) / math.sqrt(lesser + between + 1))
            out[v, 6], out[v, 7] = min(out[v, 6], dip), out[v, 7] + dip / k
            out[v, 9], out[v, 10] = min(out[v, 9], separation), out[v, 10] + separation / k
        out[v, 8] = math.asinh(out[v, 8])
    return out


GAUSSIANS = ("likelihood", "bic", "icl", "certainty", "light_tails", "symmetry", "like_volumes")


@kernel
def as_gaussians(stack: Ints, ks: Ints, sizes: Ints, columns: Floats, centres: Floats, variances: Floats) -> Floats:
    """How well a Gaussian for each cluster fits, against one for all, on the principal axes that `columns` holds.

    `variances` are the axes' own. Each covariance is drawn toward the pooled one, so that a tiny cluster cannot fit
    perfectly.
    """
    (d, width), most, n, out = columns.shape, sizes.shape[1], stack.shape[1], empty(len(stack), 7)
    densities, solved, peaks, sums = empty(most, width), empty(d, WIDTH), empty(width), empty(width)
    residuals, offsets = empty(n, d), empty(most)
    for v in range(len(stack)):
        labels, k, its = stack[v], ks[v], centres[v]
        factors, pooled, leans = zeros(k, d, d), zeros(d, d), zeros(k, d)
        for i in range(n):
            for a in range(d):
                residuals[i, a] = columns[a, i] - its[labels[i], a]
                for b in range(a + 1):
                    factors[labels[i], a, b] += residuals[i, a] * residuals[i, b]
        soft = volume_sum = volume_squares = 0.0
        for a in range(d):
            pooled[a, a] = 1e-3 * variances[a]
            soft += (math.log(variances[a]) + 1) / 2
            for b in range(a + 1):
                for c in range(k):
                    pooled[a, b] += factors[c, a, b] / n
                for c in range(k):
                    factors[c, a, b] = (factors[c, a, b] + d * pooled[a, b]) / (sizes[v, c] + d)
        for c in range(k):
            cholesky(factors[c])
            volume = 0.0
            for a in range(d):
                volume += math.log(factors[c, a, a])
            offsets[c] = math.log(sizes[v, c] / n) - volume
            volume_sum, volume_squares = volume_sum + volume / k, volume_squares + volume * volume / k
        for i in range(0, n, WIDTH):
            peak, summed = full(-math.inf), full(0.0)
            for c in range(k):
                density = offsets[c] - 0.5 * mahalanobis(columns, i, its, c, factors[c], solved)
                store(density, densities, c, i)
                peak = maximum(density, peak)
            for c in range(k):
                summed += exp(load(densities, c, i) - peak)
            store(peak, peaks, i)
            store(summed, sums, i)
        hard, radius, squares, lean = soft, 0.0, 1e-18, 0.0
        for i in range(n):
            c = labels[i]
            square = 2 * max(offsets[c] - densities[c, i], 0.0)
            soft, hard = soft + (peaks[i] + math.log(sums[i])) / n, hard + densities[c, i] / n
            radius, squares = radius + math.sqrt(square) / n, squares + square / n
            for a in range(d):
                leans[c, a] += residuals[i, a] * square
        for c in range(k):
            square = 0.0
            for a in range(d):
                square += leans[c, a] * leans[c, a] / pooled[a, a]
            lean += math.sqrt(square) / n
        penalty = (k - 1) * (d + 1) * (d + 2) / 4 * math.log(n) / n
        out[v, 0], out[v, 1], out[v, 2] = soft, soft - penalty, hard - penalty
        out[v, 3], out[v, 4] = -math.log(max(soft - hard, 0.0) + 1e-3), radius * radius / squares
        out[v, 5], out[v, 6] = (
            -math.log(lean + 0.01),
            -math.sqrt(max(volume_squares - volume_sum * volume_sum, 0.0)) / d,
        )
    return out


@kernel
def overlaps(stack: Ints, k: int, others: Ints, most: int) -> tuple[Floats, Floats]:
    """Compare labelings of k clusters with others of at most `most`.

    Return, for each two, how many pairs of points share a cluster in both, in the first and in the second; and each
    cluster's best Jaccard index with one of the other's.
    """
    n, pairs, jaccard = stack.shape[1], zeros(3, len(stack), len(others)), zeros(len(stack), len(others), k)
    table, sizes, theirs = integers(k * most), zeros(len(stack), k), zeros(len(others), most)
    for i in range(n):
        for v in range(len(stack)):
            sizes[v, stack[v, i]] += 1
        for w in range(len(others)):
            theirs[w, others[w, i]] += 1
    for v in range(len(stack)):
        for w in range(len(others)):
            for i in range(n):
                table[stack[v, i] * most + others[w, i]] += 1
            together = 0
            for a in range(k):
                best = 0.0
                for b in range(most):
                    shared, table[a * most + b] = table[a * most + b], 0
                    together += shared * (shared - 1)
                    best = max(best, shared / max(sizes[v, a] + theirs[w, b] - shared, 1.0))
                jaccard[v, w, a] = best
                pairs[1, v, w] += sizes[v, a] * (sizes[v, a] - 1) / 2
            for b in range(most):
                pairs[2, v, w] += theirs[w, b] * (theirs[w, b] - 1) / 2
            pairs[0, v, w] = together / 2
    return pairs, jaccard
