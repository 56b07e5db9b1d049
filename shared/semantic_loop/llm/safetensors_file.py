"""Reading a model's weights from a safetensors file, and writing them at a quarter of the size.

The format is the header's length in 8 bytes, a JSON header, and then the tensors' bytes. The
`safetensors` package copies each tensor that it reads, and a function has no memory to spare.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TYPES = {"F32": "<f4", "F16": "<f2", "I8": "|i1"}
_SCALES = ".row_scales"
_ROWS_AT_ONCE = 10_000


class Weights:
    """The file is mapped, not read, so a large vocabulary costs only the rows that are used."""

    def __init__(self, path: Path) -> None:
        file = np.asarray(np.memmap(path, mode="r"))
        start = 8 + int.from_bytes(file[:8].tobytes(), "little")
        self._tensors: dict[str, NDArray[Any]] = {
            name.removeprefix("bert."): file[start:][slice(*entry["data_offsets"])]
            .view(_TYPES[entry["dtype"]])
            .reshape(entry["shape"])
            for name, entry in json.loads(file[8:start].tobytes()).items()
            if entry.get("dtype") in _TYPES
        }

    def get(self, name: str, rows: slice | list[int] = slice(None)) -> NDArray[np.float32]:
        tensor = np.require(self._tensors[name][rows], np.float32, "A")
        scales = self._tensors.get(name + _SCALES)
        return tensor if scales is None else tensor * scales[rows]

    def write_quantized(self, path: Path) -> None:
        """Each matrix goes as 8-bit integers, with a scale for each row."""
        floats, integers = {}, {}
        for name, tensor in self._tensors.items():
            if name.endswith(_SCALES):
                continue
            if tensor.ndim != 2:
                floats[name] = self.get(name)
                continue
            blocks = range(0, len(tensor), _ROWS_AT_ONCE)
            parts = [_quantized(self.get(name, slice(at, at + _ROWS_AT_ONCE))) for at in blocks]
            integers[name], floats[name + _SCALES] = map(np.concatenate, zip(*parts, strict=True))
        _write(path, floats | integers)  # In this order, every float is aligned.


def _quantized(rows: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True) / 127, 1e-12)
    return np.round(rows / scales).astype(np.int8), scales


def _write(path: Path, tensors: dict[str, NDArray[Any]]) -> None:
    names, header, end = {code: name for name, code in _TYPES.items()}, {}, 0
    for name, tensor in tensors.items():
        offsets = [end, end := end + tensor.nbytes]
        header[name] = {
            "dtype": names[tensor.dtype.str],
            "shape": tensor.shape,
            "data_offsets": offsets,
        }
    encoded = json.dumps(header).encode()
    encoded += b" " * (-len(encoded) % 8)
    with path.open("wb") as file:
        file.write(len(encoded).to_bytes(8, "little") + encoded)
        for tensor in tensors.values():
            tensor.tofile(file)
