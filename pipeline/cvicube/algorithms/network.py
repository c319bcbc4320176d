from cvicube.algorithms.knn_graph import KnnGraph as Network
from cvicube.algorithms.knn_graph import cut_trees, each_view

__all__ = ["Network", "cut_trees", "each_view"]
