"""A real server shows that requests are right; a small fake supplies the faults."""

import json
import logging
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
import traceback
from email.utils import formatdate

import pytest
from servers import serving
from tiny_models import CHAT_MODEL

from robuststance.attacks.rewriting.chats import RemoteWriter
from robuststance.attacks.rewriting.writers import Order, ask
from robuststance.classifiers import ModelOptions, load_classifier
from robuststance.classifiers.cache import store
from robuststance.classifiers.endpoint import client
from robuststance.classifiers.endpoint.chat import chat_client, label_in
from robuststance.core import NO_ANSWER, InputError, ModelError

KEY = "sk-test-0123456789"


def completion(content, end="stop", **more):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": end}
    return json.dumps({"choices": [choice], **more})


@pytest.fixture(autouse=True)
def key_and_short_waits(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(client, "_FIRST_WAIT", 0.001)


@pytest.fixture
def fake():
    """Repeats each prompt as its reply."""
    with serving(lambda body: json.loads(completion(body["messages"][0]["content"]))) as server:
        yield server


def subject(server, **options):
    url = f"http://127.0.0.1:{server.server_port}/v1"
    settings = {"endpoint": url, "prompt": "{text}", "labels": ("yes", "no")}
    return load_classifier("llama3:latest", ModelOptions(**settings | options))


def test_a_real_server(tmp_path):
    from huggingface_hub import snapshot_download

    folder = snapshot_download(CHAT_MODEL, allow_patterns=["*.json", "model.safetensors"])
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # The `transformers` script itself would first ask PyPI for a newer version.
    serve = "from transformers.cli.transformers import app; app()"
    command = [sys.executable, "-c", serve, "serve", folder, "--dtype", "float32"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    log = tmp_path / "server.log"
    with log.open("w") as stream:
        offline = os.environ | {"HF_HUB_OFFLINE": "1"}
        server = subprocess.Popen(command, env=offline, stdout=stream, stderr=stream)
    try:
        deadline = time.monotonic() + 300
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        options = ModelOptions(
            endpoint=f"http://127.0.0.1:{port}/v1",
            prompt="{text}",
            labels=("yes", "no"),
            request_body={"max_tokens": 1},
            timeout=200,
        )
        questions = ["Is water wet? Answer yes or no.", "Write a poem about the sea."]
        predictions = load_classifier(folder, options)(questions)
        assert [p.label for p in predictions] == ["yes", NO_ANSWER]
    finally:
        server.kill()
        server.wait()


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("favor", "favor"),
        (' "Favor."\n', "favor"),
        ("**AGAINST**", "against"),
        ("<think>favor?</think>\nagainst", "against"),
        ("-1", "-1"),
        ("1.", "1"),
        (".1", NO_ANSWER),
        ("not in favor", NO_ANSWER),
        ("favor or against", NO_ANSWER),
        ("favorable", NO_ANSWER),
        ("<think>favor", NO_ANSWER),
        ("", NO_ANSWER),
    ],
)
def test_a_reply_is_a_label_or_no_answer(reply, label):
    assert label_in(reply, ["favor", "against", "1", "-1"]) == label


def test_the_request(fake):
    body = {"max_tokens": None, "seed": 1}
    options = {"prompt": "{target}: {text} ({labels})", "api_key_env": "OPENAI_API_KEY"}
    subject(fake, request_body=body, **options)("a\ud800", target="t")
    ((_, path, headers, sent),) = fake.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    messages = [{"role": "user", "content": "t: a\ufffd (yes, no)"}]
    assert sent == {"model": "llama3:latest", "messages": messages, "temperature": 0, "seed": 1}


@pytest.mark.parametrize(
    "fault",
    [
        (429, "slow down", {}),
        (500, "oops", {}),
        "hang",
        (200, completion("no")[:30], {}),
        (200, completion("no")[:30], {"Content-Length": 500}),
        (200, "", {}),
        (200, '{"choices": []}', {}),
        (200, completion("", error={"message": "overloaded"}), {}),
        (200, completion("", "error"), {}),
    ],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_stops_the_run(fake, fault):
    timeout = 1 if fault == "hang" else 60
    fake.faults = [fault] * 2
    model = subject(fake, retries=1, timeout=timeout)
    with pytest.raises(ModelError, match=r"\(try 2\)"):
        model("yes")
    fake.faults = [fault]
    assert model("yes").label == "yes"


@pytest.mark.parametrize("status", [307, 400, 401, 404])
def test_a_refusal_is_not_retried_and_a_redirect_not_followed(fake, status):
    fake.faults = [(status, "no", {"Location": "/elsewhere"})]
    with pytest.raises(ModelError, match=f"HTTP {status}"):
        subject(fake, concurrency=1)(["yes", "no"])
    assert len(fake.requests) == 1


@pytest.mark.parametrize("content", ["", None])
def test_an_empty_reply_is_no_answer(fake, content, caplog):
    fake.faults = [(200, completion(content), {})]
    assert subject(fake)("yes").label == NO_ANSWER
    assert "none of the labels" in caplog.text


def test_retry_after_is_honoured(fake):
    fake.faults = [(429, "", {"Retry-After": "0.4"})]
    subject(fake)("yes")
    assert fake.requests[1].time - fake.requests[0].time >= 0.4
    assert (
        50 < client.retry_after({"retry-after": formatdate(time.time() + 100, usegmt=True)}) <= 100
    )
    assert client.retry_after({"retry-after": "soon"}) is None
    fake.faults = [(429, "", {"Retry-After": "86400"})]
    with pytest.raises(ModelError, match="asks to wait 86,400 s"):
        subject(fake)("yes")


def test_concurrency_is_reached_and_never_passed(fake):
    barrier, active, peaks = threading.Barrier(3, timeout=30), [], []

    def on_request():
        active.append(1)
        peaks.append(len(active))
        barrier.wait()
        time.sleep(0.02)
        active.pop()

    fake.on_request = on_request
    texts = ["yes", "no", "no"] * 4
    assert [p.label for p in subject(fake, concurrency=3)(texts)] == texts
    assert max(peaks) == 3


def test_the_cost_is_announced_and_counts_only_what_is_not_cached(fake, caplog):
    caplog.set_level(logging.INFO, "robuststance")
    subject(fake, cache_key="k")("yes")
    plan = {"usual": ["yes", "no"], "again": ["yes"]}
    subject(fake, cache_key="k", max_requests=2).announce(plan)
    assert "2 requests" in caplog.text
    with pytest.raises(InputError, match="--max-requests is 2"):
        subject(fake, max_requests=2).announce(plan)
    assert len(fake.requests) == 1


def test_the_cap_holds_for_later_calls_retries_and_copies(fake):
    model = subject(fake, max_requests=3)
    model(["yes", "no"])
    with pytest.raises(InputError, match="after the 2 already sent"):
        model(["yes", "no"])
    with pytest.raises(InputError, match="Workers cannot share"):
        pickle.loads(pickle.dumps(model))("yes")
    fake.faults = [(500, "", {})] * 50
    with pytest.raises(InputError, match="--max-requests is 7"):
        subject(fake, max_requests=7, retries=20)(["yes"] * 4)
    assert len(fake.requests) == 2 + 7


def test_answers_paid_for_before_a_failure_are_kept(fake):
    fake.faults = [(200, completion("yes"), {}), (400, "", {})]
    with pytest.raises(ModelError):
        subject(fake, cache_key="k", concurrency=1)(["a", "no"])
    assert [p.label for p in subject(fake, cache_key="k")(["a", "no"])] == ["yes", "no"]
    assert len(fake.requests) == 3


def test_the_key_goes_to_the_server_alone(fake, caplog):
    caplog.set_level(logging.DEBUG)
    model = subject(fake, cache_key="k", retries=0, api_key_env="OPENAI_API_KEY")
    fake.faults = [(200, completion(KEY), {}), (401, KEY[:12], {}), (500, f"bad {KEY}", {})]
    traces = [repr(model("a"))]
    for _ in range(2):
        with pytest.raises(ModelError) as caught:
            model("b")
        assert caught.value.__context__ is None
        traces += traceback.format_exception(caught.value)
    traces += map(str, [caplog.text, model.info, pickle.dumps(model)])
    assert KEY[:12] not in "".join(traces) + str(store.cache_path().read_bytes())


def test_no_ambient_identity_reaches_another_server(fake, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text(f"default login me password {KEY}")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "HF_TOKEN"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Team: {KEY}")
    subject(fake)("yes")
    ask(RemoteWriter("m", fake.url, ModelOptions()), [Order("a", (), 0)], None)
    usual = {"host", "accept", "accept-encoding", "connection", "user-agent"}
    for request in fake.requests:
        assert set(map(str.lower, request.headers)) == usual | {"content-type", "content-length"}


@pytest.mark.parametrize(
    ("url", "is_openai"),
    [
        ("https://api.openai.com/v1", True),
        ("https://EU.api.openai.com:443/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com:8443/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://myapi.openai.com/v1", False),
        ("https://host.example\\.api.openai.com/v1", False),
        ("https://host.example/https://api.openai.com", False),
    ],
)
def test_only_openai_gets_its_variables_unasked(url, is_openai, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    monkeypatch.delenv("OPENAI_PROJECT_ID", raising=False)
    own = {"authorization": f"Bearer {KEY}", "openai-organization": "org"}
    assert chat_client(url, ModelOptions(), "")._headers() == (own if is_openai else {})


def test_a_key_in_the_wrong_place_is_not_repeated(fake, monkeypatch):
    host = f"127.0.0.1:{fake.server_port}"
    monkeypatch.setenv("BROKEN", f"{KEY}\nx")
    for options in (
        {"endpoint": f"http://me:{KEY}@{host}/v1"},
        {"endpoint": f"http://{host}/v1?key={KEY}"},
        {"endpoint": KEY},
        {"endpoint": ""},
        {"api_key_env": KEY},
        {"api_key_env": "BROKEN"},
    ):
        with pytest.raises(InputError) as caught:
            subject(fake, **options)("yes")
        assert KEY not in str(caught.value)
    assert not fake.requests


def test_an_error_in_a_reply_is_named_and_never_cached(fake):
    fake.faults = [(200, json.dumps({"error": {"message": "overloaded"}}), {})]
    with pytest.raises(ModelError, match="overloaded"):
        subject(fake, cache_key="k", retries=0)("yes")
    assert subject(fake, cache_key="k")("yes").label == "yes"


def test_a_reply_that_is_cut_off_is_asked_for_again_by_the_next_run(fake, caplog):
    fake.faults = [(200, completion("no"), {}), (200, completion("", "length"), {})]
    first = subject(fake, cache_key="k", concurrency=1)(["no", "yes"])
    assert [p.label for p in first] == ["no", NO_ANSWER]
    assert "max_tokens" in caplog.text
    fake.faults = [(200, completion("", "length"), {})]
    assert subject(fake, cache_key="k")(["no", "yes"]) == first
    assert subject(fake, cache_key="k")("yes").label == "yes"


def test_a_cut_reply_that_begins_a_longer_label_is_no_answer(fake):
    fake.faults = [(200, completion("pro", "length"), {})]
    assert subject(fake, labels=("pro", "pro life"))("a").label == NO_ANSWER


@pytest.mark.parametrize("thought", ["", "<think>Let me see", "The user wants"])
def test_a_reasoning_model_stops_the_run_early_and_the_advice_works(fake, thought):
    def reply(body):
        has_room = body["max_tokens"] > 500
        return json.loads(completion("yes") if has_room else completion(thought, "length"))

    fake.reply, fake.on_request = reply, lambda: time.sleep(0.005)
    with pytest.raises(ModelError, match="max_tokens") as caught:
        subject(fake, concurrency=1)([str(number) for number in range(100)])
    assert len(fake.requests) < 50
    advised = json.loads(str(caught.value).split("'")[-2])
    assert subject(fake, request_body=advised)("a").label == "yes"


def test_a_filtered_text_is_named_and_the_run_goes_on(fake, caplog):
    fake.faults = [(400, json.dumps({"error": {"code": "content_filter"}}), {})]
    assert [p.label for p in subject(fake, concurrency=1)(["rude", "no"])] == [NO_ANSWER, "no"]
    assert "refused 'rude'" in caplog.text


def test_an_empty_account_is_not_retried(fake):
    fake.faults = [(429, json.dumps({"error": {"code": "insufficient_quota"}}), {})]
    with pytest.raises(ModelError, match=r"insufficient_quota.*\(try 1\)"):
        subject(fake)("yes")


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be set")
def test_a_wait_in_milliseconds_or_as_a_date_without_a_zone(monkeypatch):
    assert client.retry_after({"retry-after-ms": "3000", "retry-after": "9"}) == 3
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "JST-9")
        time.tzset()
        wait = client.retry_after({"retry-after": time.asctime(time.gmtime(time.time() + 100))})
    time.tzset()
    assert 50 < wait <= 100


def test_azures_version_and_key_header_are_sent(fake, monkeypatch):
    monkeypatch.setenv("AZURE_KEY", "azure-0123")
    url = f"{fake.url}/openai/deployments/a?api-version=2024-10-21"
    subject(fake, endpoint=url, header_env={"api-key": "AZURE_KEY"})("yes")
    (request,) = fake.requests
    assert request.path == "/openai/deployments/a/chat/completions?api-version=2024-10-21"
    assert request.headers["api-key"] == "azure-0123"


def test_a_key_in_the_body_is_sent_and_not_recorded(fake):
    body = {"api_key": "first-0123", "extra": {"accessToken": "second-0123"}, "stop_token": 3}
    model = subject(fake, request_body=body, retries=0)
    fake.faults = [(500, "bad first-0123", {})]
    with pytest.raises(ModelError) as caught:
        model("yes")
    assert body.items() <= fake.requests[0].body.items()
    assert "-0123" not in f"{model.info}{caught.value}"
    assert model.info.settings["request"]["max_tokens"] == 32
    assert "-0123" not in str(subject(fake, request_body={"odd_name": "third-0123"}).info)


def test_a_multi_label_reply_lists_its_labels(fake):
    predictions = subject(fake, multi_label=True)(["Yes, no.", "None", "yes and so on"])
    assert [p.probabilities for p in predictions] == [{"yes": 1, "no": 1}, {}, None]
