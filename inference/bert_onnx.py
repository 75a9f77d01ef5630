"""Converts BERT and RoBERTa models to ONNX graphs: sentence encoders, rerankers, extractive readers and taggers.

A graph takes token embeddings of shape (batch, tokens, width) and their attention mask. The embedding tables are saved
beside it, for the caller to look tokens up in.
"""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from safetensors.numpy import load_file

from inference.onnx_graph import CONTRIB_DOMAIN, GraphBuilder


def convert(source: Path, target: Path) -> None:
    """Convert the Hugging Face model in the folder `source`, and write the result to the folder `target`."""
    config = json.loads((source / "config.json").read_bytes())
    tensors = load_file(source / "model.safetensors")
    tensors = {re.sub(r"^(?:bert|roberta)\.", "", name): tensor for name, tensor in tensors.items()}
    graph = GraphBuilder(tensors)
    graph.save(target / "model.onnx", [_add_head(graph, _add_encoder(graph, config), tensors, config)])

    # RoBERTa numbers its positions from after the padding token.
    first_position = config["pad_token_id"] + 1 if "roberta" in config["model_type"] else 0
    positions = graph.tensor("embeddings.position_embeddings.weight")[first_position:]
    token_types = graph.tensor("embeddings.token_type_embeddings.weight")
    # The embedding of type 0 is folded into the positions. A token of a pair's second text adds the difference.
    np.save(target / "positions.npy", positions + token_types[0])
    np.save(target / "second_text.npy", token_types[-1] - token_types[0])
    np.save(target / "tokens.npy", tensors["embeddings.word_embeddings.weight"].astype(np.float16))
    _save_tokenizer(source, target / "tokenizer.json")
    shutil.copyfile(source / "config.json", target / "config.json")


def _add_encoder(graph: GraphBuilder, config: dict[str, Any]) -> str:
    epsilon = config["layer_norm_eps"]

    def add_and_norm(residual: str, sublayer_output: str, name: str) -> str:
        projected = graph.linear(sublayer_output, f"{name}.dense")
        return graph.layer_norm(graph.op("Add", residual, projected), f"{name}.LayerNorm", epsilon)

    hidden = graph.layer_norm(graph.input("embedded"), "embeddings.LayerNorm", epsilon)
    mask = graph.input("mask", dtype=onnx.TensorProto.INT32)
    head_count = config["num_attention_heads"]
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        query = graph.linear(hidden, f"{layer}.attention.self.query")
        key = graph.linear(hidden, f"{layer}.attention.self.key")
        value = graph.linear(hidden, f"{layer}.attention.self.value")
        # The empty name omits the operator's optional bias input.
        attention = graph.op(
            "MultiHeadAttention", query, key, value, "", mask, num_heads=head_count, domain=CONTRIB_DOMAIN
        )
        hidden = add_and_norm(hidden, attention, f"{layer}.attention.output")
        intermediate = graph.op("Gelu", graph.linear(hidden, f"{layer}.intermediate.dense"))
        hidden = add_and_norm(hidden, intermediate, f"{layer}.output")
    return hidden


def _add_head(graph: GraphBuilder, hidden: str, tensors: dict[str, Any], config: dict[str, Any]) -> str:
    """Return a reader's or a tagger's logits for each token, a reranker's logit, or an encoder's hidden states."""

    def linear(x: str, name: str) -> str:  # A head is small, so it is not quantized.
        return graph.op("Add", graph.op("MatMul", x, graph.tensor(f"{name}.weight").T), graph.tensor(f"{name}.bias"))

    if "qa_outputs.weight" in tensors:
        return linear(hidden, "qa_outputs")
    if "BertForTokenClassification" in config.get("architectures", ()):
        return linear(hidden, "classifier")
    for pooler, classifier in (("pooler.dense", "classifier"), ("classifier.dense", "classifier.out_proj")):
        if f"{classifier}.weight" in tensors:
            first_token = graph.op("Gather", hidden, np.int64(0), axis=1)
            return linear(graph.op("Tanh", linear(first_token, pooler)), classifier)
    return hidden


def _save_tokenizer(source: Path, target: Path) -> None:
    """Copy the model's tokenizer, or build it from the vocabulary of a cased BERT or of RoBERTa."""
    if (source / "tokenizer.json").exists():
        shutil.copyfile(source / "tokenizer.json", target)
        return
    from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer
    from tokenizers.processors import RobertaProcessing

    if (source / "vocab.txt").exists():
        BertWordPieceTokenizer(str(source / "vocab.txt"), lowercase=False, strip_accents=False).save(str(target))
        return
    tokenizer = ByteLevelBPETokenizer(str(source / "vocab.json"), str(source / "merges.txt"))
    end, start = ((token, tokenizer.token_to_id(token)) for token in ("</s>", "<s>"))
    tokenizer.post_processor = RobertaProcessing(end, start, add_prefix_space=False)
    tokenizer.save(str(target))
