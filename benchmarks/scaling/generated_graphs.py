"""Graphs of any size, on tensors so small that the cost is the runtime's and not the functors'."""

from collections.abc import Callable
from functools import partial

from program_desc import BOOL, Attribute, Program

Maker = Callable[[int], Program]
WIDTH = 16
IMAGE = (-1, WIDTH, -1, -1)


def chain(size: int) -> Program:
    program = Program()
    x = program.input(1, WIDTH)
    for _ in range(size):
        x = program.op("elementwise_add", program.op("tanh", x), x)
    program.output(x)
    return program


def branches(size: int) -> Program:
    """All are alive at once, and are freed in another order than they were made."""
    program = Program()
    x = program.input(1, WIDTH)
    firsts = [program.op("tanh", x) for _ in range(size)]
    seconds = [program.op("elementwise_add", first, x) for first in firsts[::2] + firsts[1::2]]
    joined = program.variable((-1, -1))
    program.add("concat", {"X": seconds}, {"Out": [joined]}, axis=1)
    program.output(joined)
    return program


def inputs_and_outputs(size: int) -> Program:
    program = Program()
    for _ in range(size):
        program.output(program.op("tanh", program.input(1, WIDTH)))
    return program


def dense_layers(size: int) -> Program:
    program = Program()
    x = program.input(1, WIDTH)
    for _ in range(size):
        x = program.op("mul", x, program.parameter(1 / WIDTH, WIDTH, WIDTH))
        x = program.op("relu", program.op("elementwise_add", x, program.parameter(0.5, WIDTH)))
    program.output(x)
    return program


def convolve(program: Program, x: str) -> str:
    y = program.variable(IMAGE)
    inputs = {"Input": [x], "Filter": [program.parameter(1 / WIDTH, WIDTH, WIDTH, 1, 1)]}
    program.add("conv2d", inputs, {"Output": [y]}, strides=[1, 1], paddings=[0, 0])
    return y


def convolutions(size: int) -> Program:
    program = Program()
    x = program.input(1, WIDTH, 4, 4)
    for _ in range(size):
        x = program.op("relu", convolve(program, x))
    program.output(x)
    return program


def convolution_heads(size: int) -> Program:
    program = Program()
    x = program.input(1, WIDTH, 4, 4)
    for _ in range(size):
        program.output(convolve(program, x))
    return program


def image_steps(kind: str, size: int, **attributes: Attribute) -> Program:
    """A convolution, and then a row of operators that the layout pass must follow."""
    program = Program()
    x = convolve(program, program.input(1, WIDTH, 4, 4))
    for _ in range(size):
        x, before = program.variable(IMAGE), x
        program.add(kind, {"X": [before]}, {"Out": [x]}, **attributes)
    program.output(x)
    return program


def joined_images(size: int) -> Program:
    """Branches of one convolution, which are both summed and concatenated."""
    program = Program()
    x = convolve(program, program.input(1, WIDTH, 4, 4))
    images = [program.variable(IMAGE) for _ in range(size)]
    total, joined = x, program.variable((-1, -1, -1, -1))
    for image in images:
        program.add("tanh", {"X": [x]}, {"Out": [image]})
        total, before = program.variable(IMAGE), total
        program.add("elementwise_add", {"X": [before], "Y": [image]}, {"Out": [total]})
    program.add("concat", {"X": images}, {"Out": [joined]}, axis=1)
    program.output(total)
    program.output(joined)
    return program


def loops(size: int) -> Program:
    """One after another, of two turns each."""
    program = Program()
    x = program.op("tanh", program.input(1, WIDTH))
    turns = program.parameter(2, 1)
    for _ in range(size):
        turn, more = program.variable((1,)), program.variable((1,), BOOL)
        program.add("scale", {"X": [turns]}, {"Out": [turn]}, scale=0.0)
        program.add("less_than", {"X": [turn], "Y": [turns]}, {"Out": [more]})
        with program.loop(more):
            program.add("tanh", {"X": [x]}, {"Out": [x]})
            program.add("scale", {"X": [turn]}, {"Out": [turn]}, bias=1.0)
            program.add("less_than", {"X": [turn], "Y": [turns]}, {"Out": [more]})
    program.output(x)
    return program


GRAPHS: dict[str, Maker] = {
    "residual steps in a row": chain,
    "branches side by side": branches,
    "inputs and outputs": inputs_and_outputs,
    "dense layers, two parameters each": dense_layers,
    "convolutions in a row": convolutions,
    "convolutions side by side": convolution_heads,
    "pools in a row": partial(image_steps, "pool2d", pooling_type="max", ksize=[1, 1]),
    "transposes in a row": partial(image_steps, "transpose2", axis=[0, 1, 3, 2]),
    "images summed and concatenated": joined_images,
    "loops": loops,
}
