"""Exports a forest with skl2onnx, and checks the export."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn.ensemble import RandomForestClassifier

from deepcuts_core.kernels.arrays import Singles
from deepcuts_language.methods.forest import INPUT, Forest

TOLERANCE = 1e-5
# skl2onnx lists every class at every leaf, so trees go a few at a time and lose their zeros.
_TREES_PER_PIECE = 10
_LEAF_LISTS = ("class_treeids", "class_nodeids", "class_ids", "class_weights")


def export(forest: RandomForestClassifier, sample: Singles) -> Forest:
    trees = forest.estimators_
    lists: dict[str, list[NDArray[Any]]] = {}
    for start in range(0, len(trees), _TREES_PER_PIECE):
        piece = copy.copy(forest)
        piece.estimators_ = trees[start : start + _TREES_PER_PIECE]
        types = [(INPUT, FloatTensorType([None, forest.n_features_in_]))]
        model = to_onnx(
            piece, initial_types=types, options={"zipmap": False}, target_opset={"": 17, "ai.onnx.ml": 3}
        )
        (node,) = (node for node in model.graph.node if node.op_type == "TreeEnsembleClassifier")
        own = {one.name: one for one in node.attribute if one.name.startswith(("nodes_", "class_"))}
        arrays = {name: np.array(one.ints or one.floats or one.strings) for name, one in own.items()}
        arrays["class_weights"] *= len(piece.estimators_) / len(trees)
        # With two classes there is one weight a leaf, and the runtime needs them all.
        kept = (arrays["class_weights"] > 0) | (len(forest.classes_) == 2)
        for name, values in arrays.items():
            values = values + start if name.endswith("_treeids") else values
            lists.setdefault(name, []).append(values[kept] if name in _LEAF_LISTS else values)
    for name, one in own.items():
        field = one.ints or one.floats or one.strings
        field[:] = np.concatenate(lists[name]).tolist()
    for name in ("nodes_hitrates", "nodes_missing_value_tracks_true"):
        node.attribute.remove(own[name])
    exported = Forest(model.SerializeToString())
    gap = np.abs(exported.predict_proba(sample) - forest.predict_proba(sample)).max()
    if not gap <= TOLERANCE:
        raise RuntimeError(f"the exported forest differs from scikit-learn's by {gap:.2g}")
    return exported
