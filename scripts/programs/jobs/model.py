"""Writes a llama model of random weights in Q4_0, to the path in the first argument."""

import sys

import gguf
import numpy as np

LAYERS, WIDTH, HIDDEN, WORDS, HEADS = 4, 256, 768, 512, 4
FORMAT = gguf.GGMLQuantizationType.Q4_0

writer = gguf.GGUFWriter(sys.argv[1], "llama")
random = np.random.default_rng(1)


def add_matrix(name: str, rows: int, columns: int) -> None:
    weights = random.normal(0, 0.02, (rows, columns)).astype("f4")
    writer.add_tensor(f"{name}.weight", gguf.quants.quantize(weights, FORMAT), raw_dtype=FORMAT)


def add_norm(name: str) -> None:
    writer.add_tensor(f"{name}.weight", np.ones(WIDTH, "f4"))


writer.add_context_length(512)
writer.add_embedding_length(WIDTH)
writer.add_block_count(LAYERS)
writer.add_feed_forward_length(HIDDEN)
writer.add_head_count(HEADS)
writer.add_head_count_kv(HEADS)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_rope_dimension_count(WIDTH // HEADS)
writer.add_vocab_size(WORDS)
writer.add_tokenizer_model("llama")
writer.add_token_list(["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *(f"w{word}" for word in range(WORDS - 259))])
writer.add_token_scores([0.0] * WORDS)
writer.add_token_types([2, 3, 3] + [6] * 256 + [1] * (WORDS - 259))
add_matrix("token_embd", WORDS, WIDTH)
add_norm("output_norm")
add_matrix("output", WORDS, WIDTH)
for layer in range(LAYERS):
    add_norm(f"blk.{layer}.attn_norm")
    add_norm(f"blk.{layer}.ffn_norm")
    for part in ("q", "k", "v", "output"):
        add_matrix(f"blk.{layer}.attn_{part}", WIDTH, WIDTH)
    add_matrix(f"blk.{layer}.ffn_gate", HIDDEN, WIDTH)
    add_matrix(f"blk.{layer}.ffn_up", HIDDEN, WIDTH)
    add_matrix(f"blk.{layer}.ffn_down", WIDTH, HIDDEN)
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
