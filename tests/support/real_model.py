"""A real model for tests: SmolLM2-135M-Instruct, served by llama.cpp.

    from support.real_model import real_model  # has `url` (ending in /v1) and `name`

Its publisher has only safetensors, and llama.cpp's converter needs PyTorch, so `_convert` writes
the GGUF file. The program and that file stay in Booth's cache.
"""

import json
import re
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from booth.site.cache import cached, digest
from support import programs

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
NAME = "smollm2"


@pytest.fixture(scope="module")
def real_model():
    with serve_real_model() as model:
        yield model


@contextmanager
def serve_real_model(*options):
    """`options` are llama-server's. Answers are greedy, and at most 64 tokens unless they say."""
    program = programs.find(
        "BOOTH_LLAMA_SERVER",
        programs.on_path("llama-server"),
        programs.from_conda_forge("llama-server", "llama.cpp"),
    )
    folder = cached("models", digest(REPOSITORY, Path(__file__).read_bytes()), _convert)
    command = [program, "--model", folder / "model.gguf", "--alias", NAME, "--host", "127.0.0.1"]
    command += ["--port", "0", "--ctx-size", "2048", "--parallel", "1", "--threads", "1"]
    command += ["--temp", "0", "--n-predict", "64"]
    with subprocess.Popen(
        [*command, *options], stderr=subprocess.PIPE, text=True, errors="replace"
    ) as process:
        try:
            log = []
            for line in process.stderr:
                log.append(line)
                if found := re.search(r"listening on (http://\S+)", line):
                    break
            else:
                raise AssertionError("llama-server did not start:\n" + "".join(log))
            # A full pipe would block the server.
            threading.Thread(target=log.extend, args=(process.stderr,), daemon=True).start()
            yield SimpleNamespace(url=f"{found[1]}/v1", name=NAME, log=log)
        finally:
            process.kill()


def _convert(folder):
    import gguf
    from huggingface_hub import snapshot_download

    files = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    source = Path(snapshot_download(REPOSITORY, allow_patterns=files))
    config = json.loads((source / "config.json").read_bytes())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {each["content"] for each in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in _tensors(source / "model.safetensors"):
        if count := heads.get(name.split(".")[-2]):
            # Transformers rotates the two halves of a head; llama.cpp, neighbouring pairs.
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        packed = gguf.quantize(weights, kind)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), packed, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(path):
    """As float32. NumPy has no bfloat16, which is the upper half of one."""
    import numpy

    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, tensor in json.loads(data[8:start]).items():
        if name != "__metadata__":
            assert tensor["dtype"] == "BF16"
            first, end = tensor["data_offsets"]
            halves = numpy.frombuffer(data, "<u2", (end - first) // 2, start + first)
            yield name, (halves.astype("<u4") << 16).view("<f4").reshape(tensor["shape"])
