import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import save_file

from anonymise.model import cache
from anonymise.model.tagger import load_name_model
from heldout.config.suite import Anonymising
from heldout.errors import BadInput

# "Sara Karimi of Globex met Tomas Lindqvist in Leeds on Monday.", and some of the logits that transformers on torch
# gives for it with dslim/distilbert-NER, by token.
IDS = [6936, 14812, 10205, 1182, 1104, 10421, 1775, 1899, 19549, 12221, 1181, 4426, 18295, 1107, 7383, 1113, 6356, 119]
REFERENCE = {
    0: [-0.78, 7.8, -0.0, -0.29, -2.06, -0.94, -1.2, -0.98, -1.66],
    1: [0.36, -0.36, 8.24, -2.34, -0.11, -0.48, -0.7, -1.12, -0.93],
    4: [8.12, -0.88, -0.27, -0.77, -0.06, -1.45, -1.65, -1.89, -2.05],
    5: [-0.61, -0.25, -1.52, 7.8, 0.38, -1.02, -3.61, 0.37, -2.21],
    13: [9.04, -1.14, -1.5, -1.16, -0.53, -1.33, -1.03, -1.88, -1.93],
}


def test_the_converted_graph_gives_the_reference_logits_whatever_shares_its_pass():
    model = load_name_model(Anonymising().name_model)
    (logits,) = model.logits([IDS])
    assert np.allclose(model.logits([IDS[::-1], IDS])[1], logits, atol=1e-5)
    errors = np.abs(logits[list(REFERENCE)] - list(REFERENCE.values()))
    assert errors.mean() < 0.3  # what 8-bit weights cost; the right label leads by about 8
    assert errors.max() < 1.5


@pytest.fixture
def own_model(tmp_path, monkeypatch):
    """A tiny BERT in a folder, whose weights make it call one word a person."""
    monkeypatch.setenv("HELDOUT_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "model"
    folder.mkdir()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "met", "Zorp"]
    embeddings = np.array([[1, -1, 0, 0]] * 6 + [[-1, 1, 0, 0]])
    weights = {
        "bert.embeddings.word_embeddings.weight": embeddings,
        "bert.embeddings.position_embeddings.weight": np.zeros((512, 4)),
        "classifier.weight": 9 * np.eye(2, 4),
        "classifier.bias": np.zeros(2),
    }
    layer = "bert.encoder.layer.0."
    for name in ("bert.embeddings.", f"{layer}attention.output.", f"{layer}output."):
        weights |= {f"{name}LayerNorm.gamma": np.ones(4), f"{name}LayerNorm.beta": np.zeros(4)}
    attention = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    for name in (*attention, "intermediate.dense", "output.dense"):
        weights |= {f"{layer}{name}.weight": np.zeros((4, 4)), f"{layer}{name}.bias": np.zeros(4)}
    save_file({name: value.astype(np.float32) for name, value in weights.items()}, folder / "model.safetensors")
    config = {"model_type": "bert", "num_hidden_layers": 1, "num_attention_heads": 2, "id2label": {0: "O", 1: "B-pers"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    (folder / "vocab.txt").write_text("\n".join(words))
    return folder


def test_a_team_can_bring_its_own_model_in_a_folder(own_model):
    (words,) = load_name_model(str(own_model)).tag(["met Zorp met"])
    assert [round(word.person) for word in words] == [0, 1, 0]


def test_the_model_is_converted_once_however_many_start_together(own_model, monkeypatch):
    conversions, convert = [], cache._convert
    monkeypatch.setattr(cache, "_convert", lambda *arguments: conversions.append(convert(*arguments)))
    with ThreadPoolExecutor(4) as pool:
        (folder,) = set(pool.map(cache.converted, [str(own_model)] * 4))
    assert len(conversions) == 1
    assert (folder / "model.onnx").exists()


@pytest.mark.parametrize(
    ("file", "spoil", "message"),
    [
        ("model.safetensors", lambda data: data[:99], "could not be loaded"),
        ("config.json", lambda data: data.replace(b"bert", b"gpt2"), "one of these types: bert"),
        ("config.json", lambda data: data.replace(b"B-pers", b"B-DRUG"), "no label for people"),
        ("config.json", lambda data: data.replace(b"id2label", b"other"), "nor the pinned xlm-roberta-base"),
    ],
)
def test_a_model_that_cannot_serve_is_refused_with_the_reason(own_model, file, spoil, message):
    (own_model / file).write_bytes(spoil((own_model / file).read_bytes()))
    with pytest.raises(BadInput, match=message):
        load_name_model(str(own_model))
