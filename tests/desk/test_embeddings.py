"""`--embeddings`, with a real model. It is the smallest at hand, and reads English only."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file, save_file

from booth.demo.desk import Desk
from booth.demo.knowledge.encoder import Encoder
from desk.harness import Visitor, serve_desk

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PARAPHRASE = "What do felines feed on?"


def models_in(data):
    with closing(sqlite3.connect(data / "knowledge.db")) as db:
        return [model for (model,) in db.execute("SELECT model FROM vectors")]


def test_the_vectors_agree_with_those_of_sentence_transformers(tmp_path):
    """The example in that library's quickstart. Weights of 8 bits account for the difference."""
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    a, b, c = Encoder(MODEL, tmp_path).encode(texts)
    assert [a @ b, a @ c, b @ c] == pytest.approx([0.6660, 0.1046, 0.1411], abs=0.02)


def test_meaning_is_searched_and_a_new_model_reads_the_documents_again(tmp_path):
    data, other = tmp_path / "data", tmp_path / "model"
    with serve_desk(data) as url, Visitor(url) as visitor:
        visitor.upload("cats.txt", b"What should cats eat?\nMeat, twice a day.")
        assert visitor.query(PARAPHRASE)["citations"] == []

    with serve_desk(data, embeddings=MODEL) as url, Visitor(url) as visitor:
        assert visitor.query(PARAPHRASE)["answer"] == "Meat, twice a day. [1]"
        assert visitor.query("Who won the election?")["citations"] == []
        visitor.upload("cats.txt", b"Where can I leave my bicycle?\nIn the shed.")  # the same row
        assert visitor.query(PARAPHRASE)["citations"] == []
        assert visitor.query("where can bikes be left")["answer"] == "In the shed. [1]"
    (first,) = models_in(data)

    shutil.copytree(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]), other)
    weights = load_file(other / "model.safetensors")
    weights["embeddings.LayerNorm.bias"] += 0.001
    save_file(weights, other / "model.safetensors")
    with serve_desk(data, embeddings=str(other)) as url, Visitor(url) as visitor:
        assert visitor.query("where can bikes be left")["answer"] == "In the shed. [1]"
        (second,) = models_in(data)
        assert second != first
        visitor.delete(f"kb/documents/{visitor.get('kb/documents').json()[0]['docId']}")
        assert visitor.query("where can bikes be left")["citations"] == models_in(data) == []


def test_a_folder_that_holds_no_model_is_refused_at_the_start(tmp_path):
    with pytest.raises(ValueError, match=r"Cannot use --embeddings .*config\.json"):
        Desk(tmp_path, None, str(tmp_path))
