"""For same_product.py, inside an installed torch: writes its registered kernels, or its operators' times, as JSON."""

from __future__ import annotations

import json
import re
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import torch

# Where a kernel was registered is a path of the build.
PLACE = re.compile(r"registered at \S+")


def kernels() -> list[str]:
    return [
        f"{name} {PLACE.sub('', row)}"
        for name in torch._C._dispatch_get_all_op_names()
        for row in torch._C._dispatch_dump(name).splitlines()
    ]


def times() -> dict[str, float]:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    tiny, square = torch.randn(4, requires_grad=True), torch.randn(256, 256)
    image, weight = torch.randn(4, 8, 32, 32), torch.randn(8, 8, 3, 3)
    heads, order = torch.randn(2, 4, 64, 32), torch.randperm(256)
    layers = torch.nn.functional
    operators: dict[str, Callable[[], object]] = {
        "dispatch": lambda: tiny.add(tiny),
        "backward": lambda: (tiny * tiny).sum().backward(),
        "add": lambda: square + square,
        "exp": square.exp,
        "sum": lambda: square.sum(0),
        "sort": square.sort,
        "index": lambda: square[order],
        "softmax": lambda: square.softmax(1),
        "layer_norm": lambda: layers.layer_norm(square, (256,)),
        "matmul": lambda: square @ square,
        "conv2d": lambda: layers.conv2d(image, weight),
        "attention": lambda: layers.scaled_dot_product_attention(heads, heads, heads),
    }
    return {
        name: min(timeit.repeat(run, timer=time.process_time, number=20, repeat=15)) / 20
        for name, run in operators.items()
    }


if __name__ == "__main__":
    question, answer = sys.argv[1:]
    Path(answer).write_text(json.dumps({"kernels": kernels, "times": times}[question]()))
