"""Classification servers: Hugging Face's form, other bodies and replies, faults and keys."""

import gzip
import json
import logging
import pickle
import re
import runpy
import shlex
import socket
import threading
import time
from http.server import ThreadingHTTPServer

import pytest
from click.testing import CliRunner
from servers import serving
from support import REVIEWS, ROOT

from robuststance import InputError, ModelError, evaluate, load_model
from robuststance.classifiers.cache import store
from robuststance.classifiers.endpoint import client
from robuststance.cli.main import main
from robuststance.data import read_dataset

KEY = "router-0123456789"
TEXTS = ["good", "bad", "so good", "{text}", 'a "bad" one']
LABELS = ["positive", "negative", "positive", "negative", "negative"]


def label(text):
    return "positive" if "good" in text or "great" in text else "negative"


def scored(text):
    other = {"positive": "negative", "negative": "positive"}[label(text)]
    return [{"label": label(text), "score": 0.75}, {"label": other, "score": 0.25}]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "_FIRST_WAIT", 0.001)
    with serving(lambda body: [scored(str(text)) for text in body["inputs"]]) as running:
        yield running


def test_a_web_frameworks_server_gives_the_run_of_the_function_behind_it():
    import uvicorn
    from fastapi import Body, FastAPI

    app = FastAPI()

    @app.post("/classify")
    def classify(inputs: list[str] = Body(embed=True)):  # noqa: B008
        return list(map(scored, inputs))

    running = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=running.run, args=[[listener]], daemon=True)
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/classify"
        try:
            served = evaluate(url, REVIEWS, ["swap"], name="router").summary()
            with pytest.raises(ModelError, match=r"HTTP 422.*--request-body"):
                load_model(url, request_body={"text": "{text}"})("a")
        finally:
            running.should_exit = True
            thread.join()
    direct = evaluate(lambda texts: list(map(scored, texts)), REVIEWS, ["swap"]).summary()
    assert served["settings"]["model"] == "router"
    assert served["attacks"]["swap"]["flip_rate"] == direct["attacks"]["swap"]["flip_rate"]
    assert served["clean"]["accuracy"] == direct["clean"]["accuracy"]


def test_the_manuals_router_gives_the_manuals_accuracy(monkeypatch):
    page = (ROOT / "docs" / "classifiers.md").read_text(encoding="utf-8").replace("\\\n", " ")
    command = re.search(r"robuststance (attack http://127.*requests.csv.*)", page)[1]
    handler = runpy.run_path(str(ROOT / "examples" / "router.py"))["Router"]
    monkeypatch.chdir(ROOT)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as router:
        threading.Thread(target=router.serve_forever, args=[0.01], daemon=True).start()
        words = shlex.split(command.replace("8000", str(router.server_port)))
        result = CliRunner().invoke(main, [*words, "--json"])
        router.shutdown()
    accuracy = json.loads(result.stdout)["clean"]["accuracy"]
    assert f"{accuracy:.0f} % of the clean requests" in page


def test_the_usual_request_in_batches(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model = load_model(server.url, batch_size=2, concurrency=1, request_body={"truncate": True})
    predictions = model(TEXTS)
    assert [p.label for p in predictions] == LABELS
    assert predictions[0].probabilities == {"positive": 0.75, "negative": 0.25}
    model([("a", "b\ud800")])
    batches = [TEXTS[:2], TEXTS[2:4], TEXTS[4:], [["a", "b\ufffd"]]]
    assert [r.body for r in server.requests] == [{"inputs": b, "truncate": True} for b in batches]
    assert "Authorization" not in server.requests[0].headers


@pytest.mark.parametrize("batch_size", [1, 2])
@pytest.mark.parametrize(
    ("body", "path", "reply"),
    [
        (None, None, lambda b: [scored(text)[0] for text in b["inputs"]]),
        (None, None, lambda b: {"predictions": list(map(label, b["inputs"]))}),
        (None, None, lambda b: {"intents": list(map(label, b["inputs"]))}),
        ({"inputs": [["{text}"]]}, None, lambda b: [scored(text) for (text,) in b["inputs"]]),
        ({"inputs": "{text}"}, None, lambda b: scored(b["inputs"])),
        ({"inputs": "{text}"}, None, lambda b: [scored(b["inputs"])]),
        (["{text}"], None, lambda b: list(map(label, b))),
        ({"q": "{text}"}, None, lambda b: {"intent": label(b["q"]), "confidence": 0.9}),
        ({"q": "{text}"}, "$.top.0", lambda b: {"top": [{"name": label(b["q"]), "score": 1}]}),
        (
            {"rows": [{"q": "{text}"}]},
            "results[*].a",
            lambda b: {"results": [{"a": label(row["q"])} for row in b["rows"]]},
        ),
        (
            {"inputs": [{"name": "text", "data": ["{text}"]}]},
            "outputs[0].data",
            lambda b: {"outputs": [{"data": list(map(label, b["inputs"][0]["data"]))}]},
        ),
    ],
)
def test_other_bodies_and_replies(server, body, path, reply, batch_size):
    server.reply = reply
    model = load_model(server.url, request_body=body, answer_path=path, batch_size=batch_size)
    assert [p.label for p in model(TEXTS)] == LABELS


def test_a_body_can_name_the_target(server):
    server.reply = lambda body: body["about"]
    model = load_model(server.url, request_body={"say": "It is {text}", "about": "{target}"})
    assert model("{target}", target="tax").label == "tax"
    assert server.requests[0].body == {"say": "It is {target}", "about": "tax"}


def test_the_advice_for_a_reply_that_is_not_understood_works(server):
    server.reply = lambda body: {"v": 1, "results": [{"label": label(x)} for x in body["inputs"]]}
    with pytest.raises(ModelError) as caught:
        load_model(server.url)(TEXTS)
    path = re.search(r"--answer-path '(.*?)'", str(caught.value))[1]
    assert [p.label for p in load_model(server.url, answer_path=path)(TEXTS)] == LABELS
    with pytest.raises(ModelError, match=r"finds nothing.*results"):
        load_model(server.url, answer_path="answers")(TEXTS)

    server.reply = lambda body: [[scored(text)[0] for text in body["inputs"]]]
    with pytest.raises(ModelError, match="--batch-size 1"):
        load_model(server.url)(TEXTS)
    assert [p.label for p in load_model(server.url, batch_size=1)(TEXTS)] == LABELS


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ((503, "asleep", {}), "HTTP 503: asleep"),
        ((200, "<html>", {}), "not JSON: '<html>'"),
        ((200, '{"error": "loading"}', {}), "an error: .*loading"),
        ((200, '[[{"label": "a", "score": NaN}]]', {}), "NaN"),
        ((200, "[null]", {}), "no label"),
        ((307, "", {"Location": "/there"}), "points to another path"),
        ("hang", "did not answer within"),
    ],
)
def test_a_failure_has_its_cause_and_loses_no_answer(server, fault, cause):
    options = {"batch_size": 1, "concurrency": 1, "retries": 0}
    options["timeout"] = 1 if fault == "hang" else 60
    server.faults = [(200, json.dumps([scored("good")]), {}), fault]
    with pytest.raises(ModelError, match=cause) as caught:
        load_model(server.url, **options)(TEXTS)
    key = re.search(r"--cache-key (\S+)", str(caught.value))[1]
    server.requests.clear()
    assert [p.label for p in load_model(server.url, cache_key=key)(TEXTS)] == LABELS
    assert [request.body["inputs"] for request in server.requests] == [TEXTS[1:]]


OK = b"HTTP/1.1 200 OK\r\n"


def endless(start, piece, pause=0.0):
    def reply():
        yield start
        while True:
            time.sleep(pause)
            yield piece

    return reply


@pytest.mark.parametrize(
    "fault",
    [
        endless(OK + b"\r\n", b" ", 0.05),
        endless(OK + b"X: ", b"x", 0.05),
        endless(b"", b"HTTP/1.1 102 Processing\r\n\r\n", 0.05),
    ],
)
def test_the_time_out_is_for_the_whole_reply(server, fault):
    server.faults = [fault]
    with pytest.raises(ModelError, match=r"did not answer within 0\.3 s"):
        load_model(server.url, timeout=0.3, retries=0)("good")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (endless(OK + b"\r\n", b" " * 65536), "more than 16 MiB"),
        (endless(b"HTTP/1.1 500 No\r\n\r\n", b" " * 65536), "more than 16 MiB"),
        (lambda: [OK, b"Content-Encoding: gzip\r\n\r\n", gzip.compress(bytes(17 << 20))], "16 MiB"),
        (lambda: [OK, b"Content-Encoding: gzip, gzip\r\n\r\n"], "compressed twice"),
        ((200, "[" * 500 + "]" * 500, {}), "nested too deeply"),
        ((200, "[" * 100_000, {}), "nested too deeply"),
    ],
)
def test_a_reply_past_a_limit_is_refused_and_not_asked_for_again(server, fault, cause):
    server.faults = [fault]
    with pytest.raises(ModelError, match=rf"{cause}.*\(try 1\)"):
        load_model(server.url)("good")


def test_a_compressed_reply_is_read(server):
    body = gzip.compress('["sehr schön"]'.encode())
    server.faults = [lambda: [OK, b"Content-Encoding: gzip\r\n\r\n", body]]
    assert load_model(server.url)("good").label == "sehr schön"


@pytest.mark.parametrize("name", [[], ["--name", "router"]])
def test_a_url_is_shown_and_stored_by_its_host_or_name(server, tmp_path, name):
    gold = {row.text: row.label for row in read_dataset(REVIEWS).examples}
    server.reply = lambda body: [gold.get(text, label(text)) for text in body["inputs"]]
    url, out = f"{server.url}/hooks/{KEY}/route?t={KEY}", tmp_path / "run"
    command = ["attack", url, str(REVIEWS), "-a", "swap", "--retries", "0", *name]
    reports = [x for kind in ("html", "markdown", "junit") for x in (f"--{kind}", tmp_path / kind)]
    saving = [*command, "--cache-key", "v1", "--out", out, "--max-flip-rate", "100%", *reports]
    results = [
        CliRunner().invoke(main, list(map(str, x))) for x in (saving, [*command, "--baseline", out])
    ]
    for fault in (404, f"no route {KEY}", {}), (308, "", {"Location": f"{url}/"}):
        server.faults = [fault] * 4
        results.append(CliRunner().invoke(main, command))
    assert [result.exit_code for result in results] == [0, 0, 3, 3], results[0].output
    files = [path for path in (*tmp_path.rglob("*"), store.cache_path()) if path.is_file()]
    traces = "".join([*(x.output for x in results), *(str(x.read_bytes()) for x in files)])
    assert KEY not in traces and "hooks" not in traces
    assert (server.url in traces.replace(f"points to {server.url}", "")) == (not name)


def test_routes_bodies_and_tenants_of_one_host_share_no_answers(server, monkeypatch):
    def ask(path="/a", body="one", tenant="one"):
        monkeypatch.setenv("TENANT", tenant)
        options = {"request_body": {"model": body}, "header_env": "X-Tenant=TENANT"}
        load_model(server.url + path, cache_key="v1", name="same", **options)("good")
        return len(server.requests)

    counts = ask(), ask(), ask("/b"), ask("/a?v=2"), ask(body="two"), ask(tenant="two"), ask()
    assert counts == (1, 1, 2, 3, 4, 5, 5)


def test_the_cap_counts_requests_and_not_texts(server):
    assert len(load_model(server.url, max_requests=2, batch_size=3)(TEXTS)) == 5
    with pytest.raises(InputError, match="needs 3 more requests"):
        load_model(server.url, max_requests=2, batch_size=2).announce({"usual": TEXTS})


def test_no_secret_reaches_a_run_a_log_or_the_cache(server, monkeypatch, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("ROUTER_KEY", KEY)
    monkeypatch.setenv("PROXY_LOGIN", f"Basic {KEY}-b")
    url = f"{server.url}/?k={KEY}-q"
    options = {"api_key_env": "ROUTER_KEY", "header_env": ["X-Login=PROXY_LOGIN"], "retries": 0}
    options["cache_key"] = "v1"
    evaluate(url, REVIEWS, ["swap"], request_body={"token": f"{KEY}-t"}, **options).save(tmp_path)
    headers = server.requests[0].headers
    assert (headers["Authorization"], headers["X-Login"]) == (f"Bearer {KEY}", f"Basic {KEY}-b")
    assert server.requests[0].path == f"/?k={KEY}-q"
    model, traces = load_model(server.url, **options), []
    for status, text in [(401, KEY), (500, KEY), (200, KEY), (200, json.dumps({"a": [KEY]}))]:
        server.faults = [(status, text, {})]
        with pytest.raises(ModelError) as caught:
            model(["a", "b"])
        traces.append(str(caught.value))
    traces += [str(path.read_bytes()) for path in (*tmp_path.iterdir(), store.cache_path())]
    assert KEY not in "".join([*traces, caplog.text, str(pickle.dumps(model))])


@pytest.mark.parametrize(
    ("ending", "options", "reason"),
    [
        (f"/?api_key={KEY}", {}, "no password, key"),
        ("", {"header_env": f"X-Key={KEY}"}, "name, in capitals"),
        ("", {"header_env": "X-Key=NOT_SET_ANYWHERE"}, "X-Key is not set"),
        ("", {"request_body": {"texts": "{texts}"}}, r"needs \{text\}"),
        ("", {"request_body": {"inputs": []}}, r"needs \{text\}"),
        ("", {"answer_path": "a["}, "no JMESPath"),
        ("", {"prompt": "{text}"}, "--endpoint"),
    ],
)
def test_refused_before_any_request(server, ending, options, reason):
    with pytest.raises(InputError, match=reason) as caught:
        load_model(server.url + ending, **options)("a")
    assert KEY not in str(caught.value)
    assert not server.requests
