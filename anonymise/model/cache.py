"""Fetching the name models, each at a pinned revision, once per machine."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from tokenizers import Tokenizer
from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer

from heldout.errors import BadInput

_GRAPH_VERSION = 3  # raise it when graph.py changes what it builds
_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "vocab.txt"]
_REVISIONS = {
    "dslim/distilbert-NER": "dfa2838a127384aabb82ed7719e16dab84c42a2a",
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
}
# head.safetensors fits these weights, xlm-roberta-base's, and reads this layer. Later ones tell names no better.
_ENCODER_SHA256 = "6fd4797bc397c3b8b55d6bb5740366b57e6a3ce91c04c77f22aafc0c128e6feb"
_ENCODER_LAYERS = 8


def cache_folder() -> Path:
    """Where converted name models are kept on this machine."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "heldout"
    return Path(os.environ.get("HELDOUT_CACHE") or default)


def converted(name: str) -> Path:
    """The folder that holds the model's config.json, tokenizer.json and model.onnx, built on first use."""
    return _built_once(_target(name), lambda partial: _convert(name, _fetch(name), partial))


def is_pinned(name: str) -> bool:
    """Whether the name stands for the same weights on every machine and day: a folder, or NAME@REVISION."""
    return name in _REVISIONS or "@" in name or Path(name).expanduser().is_dir()


def first_line(error: Exception) -> str:
    """Why a model did not load, short enough for a message."""
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:160]}"


def _built_once(target: Path, build: Callable[[Path], None]) -> Path:
    if target.is_dir():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.is_dir():  # another process may have built it while this one waited
            partial = target.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            build(partial)
            partial.rename(target)
    return target


def _target(name: str) -> Path:
    identity: list[object] = [name, _REVISIONS.get(name), _GRAPH_VERSION]
    if (folder := Path(name).expanduser()).is_dir():
        identity += [(file.resolve(), file.stat().st_mtime_ns) for part in _FILES if (file := folder / part).exists()]
    return cache_folder() / "name-models" / hashlib.sha256(repr(identity).encode()).hexdigest()[:16]


def _fetch(name: str) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    return Path(snapshot_download(repository, revision=revision or _REVISIONS.get(name), allow_patterns=_FILES))


def _convert(name: str, source: Path, target: Path) -> None:
    from anonymise.model.graph import LAYOUTS, build_graph

    config = json.loads((source / "config.json").read_bytes())
    if config.get("model_type") not in LAYOUTS or not (source / "model.safetensors").exists():
        raise BadInput(
            f"The name model {name!r} cannot be used. Choose a token classifier with a model.safetensors, "
            f"of one of these types: {', '.join(LAYOUTS)}."
        )
    if "id2label" not in config:
        with (source / "model.safetensors").open("rb") as weights:
            if hashlib.file_digest(weights, "sha256").hexdigest() != _ENCODER_SHA256:
                raise LookupError("it is neither a token classifier nor the pinned xlm-roberta-base")
        config["num_hidden_layers"] = _ENCODER_LAYERS
    (target / "config.json").write_text(json.dumps(config), encoding="utf-8")
    _tokenizer(source).save(str(target / "tokenizer.json"))
    (target / "model.onnx").write_bytes(build_graph(config, source / "model.safetensors").SerializeToString())


def _tokenizer(source: Path) -> Tokenizer | BertWordPieceTokenizer:
    if (source / "tokenizer.json").exists():
        return Tokenizer.from_file(str(source / "tokenizer.json"))
    settings = json.loads((source / "tokenizer_config.json").read_bytes())
    return BertWordPieceTokenizer(str(source / "vocab.txt"), lowercase=settings.get("do_lower_case", True))
