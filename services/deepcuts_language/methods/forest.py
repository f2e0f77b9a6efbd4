"""Runs an exported forest."""

import os

import numpy as np
import pyarrow as pa

from deepcuts_core.kernels.arrays import Singles

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

INPUT, OUTPUT = "features", "probabilities"


class Forest:
    def __init__(self, onnx: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # Requests run side by side already.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._onnx = onnx
        self._session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])

    @classmethod
    def load(cls, table: pa.Table) -> "Forest":
        return cls(table["onnx"][0].as_py())

    def table(self) -> pa.Table:
        return pa.table({"onnx": pa.array([self._onnx], pa.large_binary())})

    def predict_proba(self, features: Singles) -> Singles:
        """Named as in scikit-learn, so that either forest can stand behind a classifier."""
        return np.asarray(self._session.run([OUTPUT], {INPUT: features})[0])
