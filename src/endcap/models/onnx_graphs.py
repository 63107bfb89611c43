"""Endcap's networks as ONNX graphs that take what the OpenVINO ones take."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_SAME = {"Add": "Add", "Subtract": "Sub", "Multiply": "Mul", "Divide": "Div", "Relu": "Relu", "Reshape": "Reshape"}


def taking_pixels(path: Path) -> onnx.ModelProto:
    """The file's graph, fed uint8 with the channels last, so that a quarter as much is copied to the GPU."""
    model = onnx.load(path, format="protobuf")
    graph, name = model.graph, model.graph.input[0].name
    graph.node.insert(0, helper.make_node("Cast", ["raw"], ["floats"], to=TensorProto.FLOAT))
    graph.node.insert(1, helper.make_node("Transpose", ["floats"], [name], perm=[0, 3, 1, 2]))
    graph.input[0].CopyFrom(helper.make_tensor_value_info("raw", TensorProto.UINT8, [None] * 4))
    return model


def translated(model: Any) -> onnx.ModelProto:
    """An OpenVINO graph made of the operations that `DetrGraph` uses."""
    nodes, constants = list[onnx.NodeProto](), []
    for op in model.get_ordered_ops():
        if op.get_type_name() == "Constant":
            constants.append(numpy_helper.from_array(op.get_data(), op.get_name()))
        elif op.get_type_name() != "Parameter":
            nodes += _nodes(op, [value.get_node().get_name() for value in op.input_values()])
    inputs = [
        helper.make_tensor_value_info(op.get_name(), _type(op), [None] * len(op.get_partial_shape()))
        for op in model.get_parameters()
    ]
    outputs = [helper.make_tensor_value_info(out.get_any_name(), TensorProto.FLOAT, None) for out in model.outputs]
    graph = helper.make_graph(nodes, "translated", inputs, outputs, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def _type(op: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(op.get_output_element_type(0).to_dtype()))


def _nodes(op: Any, given: list[str]) -> Iterator[onnx.NodeProto]:
    name, settings = op.get_name(), op.get_attributes()
    step, other = f"{name} step", f"{name} other"

    def node(kind: str, inputs: list[str], output: str = name, **attributes: Any) -> onnx.NodeProto:
        return helper.make_node(kind, inputs, [output], **attributes)

    def constant(place: int) -> Any:
        return op.input_value(place).get_node().get_data()

    match kind := op.get_type_name():
        case "Result":
            yield node("Identity", given, op.output(0).get_any_name())
        case "Convert":
            yield node("Cast", given, to=_type(op))
        case "Transpose":
            yield node("Transpose", given[:1], perm=constant(1).tolist())
        case "Softmax":
            yield node("Softmax", given, axis=settings["axis"])
        case "FakeQuantize":  # The same range is kept; rounding within it only makes a CPU faster.
            yield node("Clip", given[:3])
        case "Convolution" | "MaxPool":
            window = {"strides": settings["strides"], "pads": settings["pads_begin"] + settings["pads_end"]}
            kernel = {"kernel_shape": settings["kernel"]} if kind == "MaxPool" else {}
            yield node(kind.removesuffix("olution"), given, **window, **kernel)
        case "MatMul":
            yield node("Transpose", given[1:], step, perm=[1, 0] if settings["transpose_b"] else [0, 1])
            yield node("MatMul", [given[0], step])
        case "MVN":
            ones = np.ones(op.get_output_partial_shape(0)[-1].get_length(), np.float32)
            yield node("Constant", [], step, value=numpy_helper.from_array(ones))
            yield node("LayerNormalization", [given[0], step], epsilon=settings["eps"])
        case "ScaledDotProductAttention":
            yield node("Constant", [], other, value_float=op.get_input_partial_shape(0)[-1].get_length() ** -0.5)
            yield node("Transpose", [given[1]], step, perm=[0, 1, 3, 2])
            yield node("MatMul", [given[0], step], f"{name} products")
            yield node("Mul", [f"{name} products", other], f"{name} scaled")
            yield node("Softmax", [f"{name} scaled"], f"{name} shares")
            yield node("MatMul", [f"{name} shares", given[2]])
        case _:
            yield node(_SAME[kind], given)
