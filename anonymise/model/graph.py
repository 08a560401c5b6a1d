"""An 8-bit ONNX graph for a BERT-family token classifier, built from its safetensors weights without torch."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

_RUNTIME = "com.microsoft"  # onnxruntime's fused operators
_WEIGHT_RANGE = 63  # full 8-bit weights overflow on processors without VNNI
_ZERO = np.array(128, dtype=np.uint8)


class _Layout(NamedTuple):
    """What a family of models calls the parts of a layer."""

    layer: str
    query_key_value: tuple[str, str, str]
    attention_out: str
    attention_norm: str
    widen: str
    narrow: str
    norm: str


_BERT = _Layout(
    "encoder.layer",
    ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
)
_DISTILBERT = _Layout(
    "transformer.layer",
    ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.lin2",
    "output_layer_norm",
)
LAYOUTS = {"bert": _BERT, "distilbert": _DISTILBERT, "roberta": _BERT, "xlm-roberta": _BERT}


def build_graph(config: dict[str, Any], weights: Path) -> onnx.ModelProto:
    """Builds the graph, which takes rows of `ids` of one length and their `positions`, and gives `logits`.

    An encoder with no labels gives its last hidden state in their place.
    """
    graph = _Graph(weights, config.get("layer_norm_eps", 1e-12))
    layout = LAYOUTS[config["model_type"]]
    first_position = config["pad_token_id"] + 1 if "roberta" in config["model_type"] else 0
    hidden = graph.embed(first_position)
    for index in range(config.get("n_layers") or config["num_hidden_layers"]):
        hidden = graph.layer(hidden, layout, index, heads=config.get("n_heads") or config["num_attention_heads"])
    if "id2label" not in config:
        return graph.finish(hidden)
    scores = graph.node("MatMul", hidden, graph.constant(graph.weight("classifier.weight").T))
    return graph.finish(graph.node("Add", scores, graph.constant(graph.weight("classifier.bias"))))


def _quantise(rows: NDArray[np.float32], limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers, and a scale for each row."""
    scales = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), 1e-8) / limit
    rows /= scales[:, None]
    return rows.round(out=rows).astype(np.int8), scales


class _Graph:
    def __init__(self, weights: Path, epsilon: float) -> None:
        self._weights = weights
        self._epsilon = epsilon
        self._model = helper.make_model(
            helper.make_graph([], "name model", [], []),
            ir_version=9,
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
        )
        with safe_open(weights, "np") as file:
            self._stored_names = {self._plain_name(name): name for name in list(file.keys())}

    @staticmethod
    def _plain_name(name: str) -> str:
        family, _, rest = name.partition(".")
        return (rest if family in LAYOUTS else name).replace(".gamma", ".weight").replace(".beta", ".bias")

    def weight(self, name: str) -> NDArray[np.float32]:
        # Opened afresh each time, so that the whole file is never in memory at once.
        with safe_open(self._weights, "np") as file:
            return np.asarray(file.get_tensor(self._stored_names[name]), dtype=np.float32)

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._model.graph.initializer)}"
        self._model.graph.initializer.append(numpy_helper.from_array(value, name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self._model.graph.node)}"
        self._model.graph.node.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def embed(self, first_position: int) -> str:
        table, scales = _quantise(self.weight("embeddings.word_embeddings.weight"), 127)
        words = self.node("Cast", self.node("Gather", self.constant(table), "ids"), to=TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", self.constant(scales[:, None]), "ids"))
        positions = self.weight("embeddings.position_embeddings.weight")[first_position:]
        if "embeddings.token_type_embeddings.weight" in self._stored_names:
            positions = positions + self.weight("embeddings.token_type_embeddings.weight")[0]
        positioned = self.node("Gather", self.constant(positions), "positions")
        return self._add_and_norm(words, positioned, "embeddings.LayerNorm")

    def layer(self, hidden: str, layout: _Layout, index: int, heads: int) -> str:
        here = f"{layout.layer}.{index}."
        rounded = self._rounded(hidden)
        projections = [self._linear(rounded, here + part) for part in layout.query_key_value]
        attended = self.node("MultiHeadAttention", *projections, domain=_RUNTIME, num_heads=heads)
        attended = self._linear(self._rounded(attended), here + layout.attention_out)
        hidden = self._add_and_norm(hidden, attended, here + layout.attention_norm)
        wide = self.node("Gelu", self._linear(self._rounded(hidden), here + layout.widen), domain=_RUNTIME)
        return self._add_and_norm(hidden, self._linear(self._rounded(wide), here + layout.narrow), here + layout.norm)

    def _rounded(self, hidden: str) -> tuple[str, str]:
        """Whole numbers, and a scale for each token. One scale for the pass would let one case sway another."""
        highest, lowest = (self.node(operator, hidden, axes=[-1]) for operator in ("ReduceMax", "ReduceMin"))
        widest = self.node("Max", highest, self.node("Neg", lowest), self._number(1e-8))
        stretched = self.node("Mul", hidden, self.node("Div", self._number(127), widest))
        whole = self.node("QuantizeLinear", stretched, self._number(1), self.constant(_ZERO))
        return whole, widest

    def _number(self, value: float) -> str:
        return self.constant(np.array(value, dtype=np.float32))

    def _linear(self, rounded: tuple[str, str], name: str) -> str:
        whole, widest = rounded
        matrix, scales = _quantise(self.weight(f"{name}.weight"), _WEIGHT_RANGE)
        inputs = (whole, self.constant(matrix.T), self._number(1 / 127), self.constant(scales), self.constant(_ZERO))
        product = self.node("Mul", self.node("MatMulIntegerToFloat", *inputs, domain=_RUNTIME), widest)
        return self.node("Add", product, self.constant(self.weight(f"{name}.bias")))

    def _add_and_norm(self, first: str, second: str, name: str) -> str:
        scale, bias = (self.constant(self.weight(f"{name}.{part}")) for part in ("weight", "bias"))
        return self.node("LayerNormalization", self.node("Add", first, second), scale, bias, epsilon=self._epsilon)

    def finish(self, logits: str) -> onnx.ModelProto:
        graph = self._model.graph
        graph.node.append(helper.make_node("Identity", [logits], ["logits"]))
        graph.input.append(helper.make_tensor_value_info("ids", TensorProto.INT64, ["rows", "tokens"]))
        graph.input.append(helper.make_tensor_value_info("positions", TensorProto.INT64, ["tokens"]))
        graph.output.append(helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["rows", "tokens", "labels"]))
        return self._model
