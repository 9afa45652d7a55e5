"""ONNX and a server against a bare batched loop over the same texts, without the cache.

    python benchmarks/served.py DATA [--model MODEL] [--limit ROWS]

The model is exported to ONNX, and quantised. The server runs the export in a process of its own.
Ours is a whole `evaluate` under the default suite: reading, variants, predictions and figures. The
bare loop only predicts the distinct texts of that run, 32 at a time. Both load the model first.
"""

import argparse
import http.client
import json
import multiprocessing
import tempfile
import threading
import time
import warnings
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import onnxruntime
from measuring import SST2_MODEL
from tokenizers import Tokenizer

import robuststance

BATCH = 32


def export(name, folder):
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(name).eval()
    tokenizer = AutoTokenizer.from_pretrained(name)
    names = ["input_ids", "attention_mask"]
    example = tokenizer(["Yes.", "A longer text."], padding=True, return_tensors="pt")
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (),
            folder / "model.onnx",
            kwargs={name: example[name] for name in names},
            input_names=names,
            output_names=["logits"],
            dynamic_axes={"logits": {0: "batch"}} | {x: {0: "batch", 1: "tokens"} for x in names},
            dynamo=False,
        )
    quantize_dynamic(folder / "model.onnx", folder / "model_quantized.onnx")
    model.config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def bare_model(path):
    session = onnxruntime.InferenceSession(path)
    tokenizer = Tokenizer.from_file(str(path.with_name("tokenizer.json")))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(512)
    labels = json.loads(path.with_name("config.json").read_text())["id2label"].values()

    def predict(texts):
        encoded = tokenizer.encode_batch(texts)
        feed = {
            "input_ids": np.array([item.ids for item in encoded]),
            "attention_mask": np.array([item.attention_mask for item in encoded]),
        }
        odds = np.exp(session.run(None, feed)[0])
        rows = (odds / odds.sum(axis=1, keepdims=True)).tolist()
        return [
            [{"label": x, "score": y} for x, y in zip(labels, row, strict=True)] for row in rows
        ]

    return predict


def serve(path, ports):
    """Answers one request at a time, so that our concurrency wins nothing."""
    predict, lock = bare_model(path), threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                reply = json.dumps(predict(body["inputs"])).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    ports.put(server.server_port)
    server.serve_forever()


def bare_client(port):
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def predict(texts):
        connection.request("POST", "/", json.dumps({"inputs": texts}).encode())
        return json.loads(connection.getresponse().read())

    return predict


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def loop(make, texts):
    predict = make()
    return [predict(texts[start : start + BATCH]) for start in range(0, len(texts), BATCH)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--model", default=SST2_MODEL)
    parser.add_argument("--limit", type=int, default=40)
    arguments = parser.parse_args()
    attack = partial(robuststance.evaluate, data=arguments.data, cache=False)

    with tempfile.TemporaryDirectory() as name:
        export(arguments.model, Path(name))
        whole, small = Path(name, "model.onnx"), Path(name, "model_quantized.onnx")
        context = multiprocessing.get_context("spawn")
        ports = context.Queue()
        server = context.Process(target=serve, args=(whole, ports), daemon=True)
        server.start()
        port = ports.get(timeout=300)
        attack(small, limit=4)  # The attacks load their word lists once in a process.
        kinds = {
            "ONNX": (whole, partial(bare_model, whole)),
            "ONNX, int8": (small, partial(bare_model, small)),
            "server": (f"http://127.0.0.1:{port}", partial(bare_client, port)),
        }
        print(
            f"{'':12}{'texts':>7}{'ours s':>8}{'bare s':>8}{'ratio':>7}{'sorted s':>10}{'ratio':>7}"
        )
        for kind, (model, make) in kinds.items():
            run, ours = timed(partial(attack, model, limit=arguments.limit))
            pairs = ((row["text"], row["prediction"] and row["variant"]) for row in run.iter_rows())
            texts = list(dict.fromkeys(text for pair in pairs for text in pair if text))
            _, bare = timed(partial(loop, make, texts))
            _, tidy = timed(partial(loop, make, sorted(texts, key=len)))
            print(
                f"{kind:12}{len(texts):7}{ours:8.1f}{bare:8.1f}{ours / bare:7.2f}"
                f"{tidy:10.1f}{ours / tidy:7.2f}"
            )
        server.terminate()


if __name__ == "__main__":
    main()
