"""Turns texts into vectors with a Sentence Transformers model, run by CTranslate2 on the CPU."""

import hashlib
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

type Vectors = NDArray[np.float32]

BATCH = 16
# Where each of BERT's weights goes in a CTranslate2 layer. Several are stacked into one.
_LAYER = {
    "self_attention.linear.0": [f"attention.self.{part}" for part in ("query", "key", "value")],
    "self_attention.linear.1": ["attention.output.dense"],
    "self_attention.layer_norm": ["attention.output.LayerNorm"],
    "ffn.linear_0": ["intermediate.dense"],
    "ffn.linear_1": ["output.dense"],
    "ffn.layer_norm": ["output.LayerNorm"],
}


class Encoder:
    """`name` is a folder, or a model on Hugging Face. Its converted weights go under `cache`."""

    def __init__(self, name: str, cache: Path) -> None:
        source = Path(name)
        if not source.is_dir():
            source = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))
        config, pooling, limits = (
            json.loads((source / file).read_bytes())
            for file in ("config.json", "1_Pooling/config.json", "sentence_bert_config.json")
        )
        if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
            raise ValueError(f"it is a {config.get('model_type')} model, and only BERT models work")
        with (source / "model.safetensors").open("rb") as weights:
            # By content, so that new weights under an old name are indexed again too.
            self.id = hashlib.file_digest(weights, "sha256").hexdigest()[:16]
        if not (cache / self.id / "model.bin").exists():
            _convert(source, config, cache / self.id)
        self._model = ctranslate2.Encoder(str(cache / self.id), intra_threads=1)
        self._tokenizer = Tokenizer.from_file(source / "tokenizer.json").compile()
        self._truncation = Truncation(limits["max_seq_length"])
        self._first_token_only = pooling.get("pooling_mode_cls_token")

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One row of length 1 for each text."""
        tokens = [
            self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids
            for text in texts
        ]
        order = sorted(range(len(texts)), key=lambda n: len(tokens[n]))  # for less padding
        rows = {}
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            output = self._model.forward_batch([tokens[n] for n in batch]).last_hidden_state
            for n, states in zip(batch, np.array(output), strict=True):
                rows[n] = states[: 1 if self._first_token_only else len(tokens[n])].mean(axis=0)
        vectors = np.array([rows[n] for n in range(len(texts))], np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def _convert(source: Path, config: dict[str, Any], target: Path) -> None:
    """CTranslate2's own converter needs PyTorch, only to read these arrays."""
    weights = load_file(source / "model.safetensors")
    encoder = ctranslate2.specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=ctranslate2.specs.Activation.GELU,
        layernorm_embedding=True,
    )

    def fill(spec: Any, *names: str) -> None:
        fields = ("gamma", "beta") if "LayerNorm" in names[0] else ("weight", "bias")
        for field, kind in zip(fields, ("weight", "bias"), strict=True):
            setattr(spec, field, np.concatenate([weights[f"{name}.{kind}"] for name in names]))

    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every token is of the first type, so that type's vector can be added once, here.
    encoder.position_encodings.encodings = (
        weights["embeddings.position_embeddings.weight"]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    fill(encoder.layernorm_embedding, "embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        for path, names in _LAYER.items():
            part = layer
            for step in path.split("."):
                part = part[int(step)] if step.isdigit() else getattr(part, step)
            fill(part, *(f"encoder.layer.{number}.{name}" for name in names))
    model = ctranslate2.specs.TransformerEncoderModelSpec(encoder)
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    model.register_vocabulary(list(map(str, range(config["vocab_size"]))))  # it is given ids
    model.validate()
    model.optimize(quantization="int8")
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        model.save(scratch)
        for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == "model.bin"):
            file.replace(target / file.name)  # the weights last: they mark it as whole
