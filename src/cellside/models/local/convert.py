"""SmolLM2's safetensors to a Q8_0 GGUF file, a tensor at a time and without torch."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Q8_0 = gguf.GGMLQuantizationType.Q8_0
STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


def is_convertible(config: Mapping[str, Any], tokenizer: Mapping[str, Any]) -> bool:
    """Whether this is a plain Llama with SmolLM's tokenizer. Anything else would convert, then babble."""
    steps = [step.get("type") for step in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", ())]
    special = {token["content"] for token in tokenizer.get("added_tokens", ())}
    return (
        config.get("model_type") == "llama"
        and not config.get("rope_scaling")
        and not config.get("attention_bias")
        and "rope_theta" in config
        and steps == ["Digits", "ByteLevel"]
        and {"<|im_start|>", "<|im_end|>"} <= special
    )


@dataclass(frozen=True)
class _Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str
    file: Path
    offset: int

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def read(self) -> NDArray[np.float32]:
        values = np.fromfile(self.file, STORED_AS[self.dtype], self.size, offset=self.offset)
        if self.dtype == "BF16":  # The upper half of a float32.
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(self.shape)


def convert(
    config: Mapping[str, Any],
    tokenizer: Mapping[str, Any],
    weights: list[Path],
    target: Path,
    report: Callable[[int, int], None],
) -> None:
    """Write `target`, calling `report` with the weights done and their total."""
    tensors = [tensor for file in weights for tensor in _list_tensors(file)]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_vocabulary(writer, config, tokenizer)
    block, block_bytes = gguf.GGML_QUANT_SIZES[Q8_0]
    for tensor in tensors:
        name = names.get_name(tensor.name, try_suffixes=(".weight",))
        if name is None:
            raise ValueError(f"llama.cpp has no place for the tensor {tensor.name}")
        if len(tensor.shape) == 2:
            writer.add_tensor_info(
                name, tensor.shape, np.dtype(np.float32), tensor.size // block * block_bytes, Q8_0
            )
        else:
            writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), tensor.size * 4)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    done, total = 0, sum(tensor.size for tensor in tensors)
    for tensor in tensors:
        values = tensor.read()
        if tensor.name.endswith("q_proj.weight"):
            values = _interleave(values, config["num_attention_heads"])
        elif tensor.name.endswith("k_proj.weight"):
            values = _interleave(values, config["num_key_value_heads"])
        writer.write_tensor_data(gguf.quantize(values, Q8_0) if values.ndim == 2 else values)
        done += tensor.size
        report(done, total)
    writer.close()


def _list_tensors(file: Path) -> Iterator[_Tensor]:
    # Read by hand, because the safetensors package can't give BF16 to numpy.
    with file.open("rb") as stream:
        header_bytes = int.from_bytes(stream.read(8), "little")
        header = json.loads(stream.read(min(header_bytes, file.stat().st_size)))
    for name, entry in header.items():
        if name != "__metadata__":
            start = 8 + header_bytes + entry["data_offsets"][0]
            yield _Tensor(name, tuple(entry["shape"]), entry["dtype"], file, start)


def _interleave(values: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates a head's two halves against each other; llama.cpp rotates neighbours."""
    rows, columns = values.shape
    return values.reshape(heads, 2, rows // heads // 2, columns).transpose(0, 2, 1, 3).reshape(rows, columns)


def _describe(writer: gguf.GGUFWriter, config: Mapping[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])


def _add_vocabulary(writer: gguf.GGUFWriter, config: Mapping[str, Any], tokenizer: Mapping[str, Any]) -> None:
    special = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    tokens = {number: text for text, number in tokenizer["model"]["vocab"].items()} | special
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens.get(number, f"[PAD{number}]") for number in numbers])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if number in special else gguf.TokenType.NORMAL for number in numbers]
    )
    writer.add_token_merges(
        [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
