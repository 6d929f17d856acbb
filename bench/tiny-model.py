"""Writes a llama model of random weights that reads about one token a byte: python tiny-model.py OUT.gguf"""
import sys

import gguf
import numpy as np

WIDTH = 32
CONTROL = ["<unk>", "<s>", "</s>", "<|im_start|>", "<|im_end|>"]
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
LETTERS = ["\u2581", *map(chr, range(33, 127))]
tokens = CONTROL + BYTES + LETTERS
kinds = gguf.TokenType

writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_context_length(65536)
writer.add_embedding_length(WIDTH)
writer.add_block_count(1)
writer.add_feed_forward_length(WIDTH)
writer.add_head_count(1)
writer.add_head_count_kv(1)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_tokenizer_model("llama")
writer.add_token_list(tokens)
writer.add_token_scores([0.0] * len(tokens))
writer.add_token_types([kinds.CONTROL] * len(CONTROL) + [kinds.BYTE] * len(BYTES) + [kinds.NORMAL] * len(LETTERS))

square = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]
shapes = {
    **{name: (len(tokens), WIDTH) for name in ["token_embd", "output"]},
    **{name: (WIDTH,) for name in ["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"]},
    **{f"blk.0.{name}": (WIDTH, WIDTH) for name in square},
}
random = np.random.default_rng(0)
for name, shape in shapes.items():
    writer.add_tensor(f"{name}.weight", random.normal(0, 0.02, shape).astype(np.float32))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
