"""Rebuild the word vectors that the relevance check uses: each English word through a small sentence encoder.

python scripts/rebuild_lexicon.py
"""

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from jedi_ladder.verify.lexicon import LEXICON

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 96


@torch.inference_mode()
def main() -> None:
    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    vocabulary = tokenizer.get_vocab()
    words = sorted((w for w in vocabulary if w.isascii() and w.isalpha() and len(w) > 1), key=vocabulary.get)
    tokens = torch.tensor([[tokenizer.cls_token_id, vocabulary[w], tokenizer.sep_token_id] for w in words])
    encoded = torch.cat([model(input_ids=batch).last_hidden_state.mean(1) for batch in tokens.split(512)])
    both = [part.numpy() for part in (encoded, model.get_input_embeddings()(tokens[:, 1]))]
    u, s, _ = np.linalg.svd(np.hstack([(x - x.mean(0)) / x.std() for x in both]), full_matrices=False)
    vectors = u[:, :DIMENSIONS] * s[:DIMENSIONS]
    vectors *= 127 / np.linalg.norm(vectors, axis=1, keepdims=True)
    listed = np.frombuffer(" ".join(words).encode(), np.uint8)
    np.savez_compressed(LEXICON, words=listed, vectors=vectors.round().astype(np.int8))


if __name__ == "__main__":
    main()
