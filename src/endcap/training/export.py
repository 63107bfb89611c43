"""Networks to and from the ONNX files that Endcap runs."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from endcap.core.errors import BadFileError
from endcap.io.files import whole_file

_HALF = ".half"


def export(
    network: nn.Module, outputs: tuple[str, ...], path: Path, channels: int = 3, size_wh: tuple[int, int] = (128, 160)
) -> None:
    """Weights are stored as 16-bit floats, under their PyTorch names."""
    graph_bytes = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, channels, *size_wh[::-1]),),
            graph_bytes,  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=list(outputs),
            dynamic_axes={"pixels": {0: "pictures", 2: "height", 3: "width"}},
            do_constant_folding=False,
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(graph_bytes.getvalue())
    for weights in model.graph.initializer:
        name = weights.name
        weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights).astype(np.float16), name + _HALF))
        model.graph.node.insert(0, helper.make_node("Cast", [name + _HALF], [name], to=TensorProto.FLOAT))
    for node in model.graph.node:
        node.doc_string = ""  # It would hold this machine's paths.
    with whole_file(path) as draft:
        onnx.save(model, draft, format="protobuf")


def load_exported(network: nn.Module, path: Path) -> None:
    try:
        graph = onnx.load(path, format="protobuf").graph
        stored = {w.name.removesuffix(_HALF): torch.tensor(numpy_helper.to_array(w)) for w in graph.initializer}
        for node in graph.node:  # Equal weights are stored once, and the rest are linked to them.
            if node.op_type == "Identity" and node.input[0] in stored:
                stored[node.output[0]] = stored[node.input[0]]
        network.load_state_dict(stored)
    except (OSError, RuntimeError, DecodeError) as error:
        raise BadFileError(path, "not a network of this kind written by `endcap train`") from error
