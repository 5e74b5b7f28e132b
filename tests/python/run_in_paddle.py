"""Runs a saved model in PaddlePaddle 2.6, by its executor and by its inference library.

python run_in_paddle.py PREFIX IN.npz OUT.npz
"""

import sys

import numpy as np
import paddle
import paddle.inference


def offsets(inputs, name):
    return [inputs[f"{name}@lod0"].tolist()] if f"{name}@lod0" in inputs else []


def execute(prefix, inputs):
    executor = paddle.static.Executor(paddle.CPUPlace())
    program, names, fetched = paddle.static.load_inference_model(prefix, executor)
    feed = {name: paddle.base.core.LoDTensor() for name in names}
    for name, tensor in feed.items():
        tensor.set(inputs[name], paddle.CPUPlace())
        tensor.set_lod(offsets(inputs, name))
    results = executor.run(program, feed, fetched, return_numpy=False)
    return {f"executor/{v.name}": np.array(r) for v, r in zip(fetched, results, strict=True)}


def predict(prefix, inputs):
    config = paddle.inference.Config(f"{prefix}.pdmodel", f"{prefix}.pdiparams")
    config.disable_glog_info()
    predictor = paddle.inference.create_predictor(config)
    for name in predictor.get_input_names():
        predictor.get_input_handle(name).copy_from_cpu(inputs[name])
        predictor.get_input_handle(name).set_lod(offsets(inputs, name))
    predictor.run()
    names = predictor.get_output_names()
    return {f"predictor/{name}": predictor.get_output_handle(name).copy_to_cpu() for name in names}


if __name__ == "__main__":
    paddle.enable_static()
    prefix, inputs = sys.argv[1], dict(np.load(sys.argv[2]))
    np.savez(sys.argv[3], **execute(prefix, inputs), **predict(prefix, inputs))
