"""A stand-in for the quality score's encoder."""

import io

import torch
import transformers
from sentencepiece import SentencePieceTrainer

from tests.support.bundles import ENGLISH, GERMAN


def bert_checkpoint(folder):
    """Write a very small random BERT, laid out as the real encoder is on the hub."""
    pieces = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(ENGLISH + GERMAN),
        model_writer=pieces,
        vocab_size=100,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    (folder / "sentencepiece.bpe.model").write_bytes(pieces.getvalue())
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=102, num_hidden_layers=9, **sizes)
    torch.manual_seed(0)
    model = transformers.BertModel(config)
    for name, parameter in model.named_parameters():
        torch.nn.init.normal_(parameter, float(name.endswith("LayerNorm.weight")), 0.1)
    model.save_pretrained(folder)
    return folder
