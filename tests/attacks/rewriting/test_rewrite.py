import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from tiny_models import CHAT_MODEL, NLI_MODEL

from robuststance import ModelError, evaluate, perturb
from robuststance.attacks.registry import shipped_planner
from robuststance.attacks.rewriting.chats import LocalWriter
from robuststance.attacks.rewriting.rewrite import Rewrite
from robuststance.attacks.rewriting.writers import Order, Paraphraser, ask
from robuststance.attacks.specs.planner import UnnamedCode
from robuststance.classifiers import ModelOptions
from robuststance.classifiers.huggingface.checkpoint import find_checkpoint
from robuststance.classifiers.reference import PARAPHRASER
from robuststance.spec import AttackSpec, Part

ANSWERS = {
    "The film was very good.": 'Here is a paraphrase: "The movie was really good."',
    "the film was very good.": "<think>Hm.</think>The movie was really good.",
    "The soup was cold.": "The soup was hot.",
    "A man is playing a red guitar outside.": "A man is playing a guitar.",
    "A man is playing.": "A man is playing a guitar.",
    "the film with @kim was very good": "the movie was really good",
    "Nothing to add.": "Nothing to add.",
}


@pytest.fixture
def server():
    """Answers from the table, and refuses any other text. It lists the texts it was sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            text = body["messages"][-1]["content"].partition(": ")[2]
            http.asked.append(text)
            http.models.add(body.get("model"))
            choice = {"message": {"content": ANSWERS.get(text)}, "finish_reason": "stop"}
            self.send_response(200 if text in ANSWERS else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.asked, http.models = [], set()
        url = f"http://127.0.0.1:{http.server_port}/v1"
        http.spec = f"rewrite:model=mine,endpoint={url},concurrency=1,judge={NLI_MODEL}"
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield http
        http.shutdown()


def rewritten(texts, spec):
    rows = perturb([{"text": text} for text in texts], [spec], task="other")
    return [row["variant"] if row["status"] == "valid" else row["reason"] for row in rows]


def test_a_long_text_has_one_run_of_sentences_rewritten(server, monkeypatch):
    opening, last = f"{'very ' * 63}long. ", "The film was very good."
    monkeypatch.setitem(ANSWERS, opening.strip(), opening.strip())
    monkeypatch.setitem(ANSWERS, last, "It was a really good movie.")
    rows = perturb([{"text": opening + last}], [server.spec], task="other", draws=6)
    valid = {row["variant"] for row in rows if row["status"] == "valid"}
    assert valid == {f"{opening}It was a really good movie."}


def test_only_an_answer_that_says_the_same_is_valid(server):
    texts = [
        text.replace("the film was very good.", "the film was very good .") for text in ANSWERS
    ]
    assert rewritten(texts, server.spec) == [
        "The movie was really good.",
        "the movie was really good .",
        "the judge found no entailment",
        "something was left out",
        "the judge found no entailment",
        "the edit would touch protected text or fall outside the window",
        "the model repeated the text",
    ]


def test_a_run_that_failed_goes_on_without_asking_again(server):
    with pytest.raises(ModelError, match="404"):
        rewritten(["The film was very good.", "Not in the table."], server.spec)
    server.asked.clear()
    assert rewritten(["The film was very good."], server.spec) == ["The movie was really good."]
    assert server.asked == []
    rewritten(["The film was very good."], f"{server.spec},cache=false")
    assert server.asked == ["The film was very good."]


def test_the_endpoint_is_named_by_its_host(server, caplog):
    caplog.set_level("INFO")
    spec = server.spec.replace("/v1", "/sk-0123/v1?t=sk-4567")
    (row,) = perturb([{"text": "Nothing to add."}], [spec], task="other")
    assert row["attack"] == server.spec.replace("/v1", "/...")
    assert "sk-" not in f"{row}{caplog.text}"


def test_a_server_of_one_model_needs_no_name(server):
    spec = server.spec.replace("model=mine,", "")
    assert rewritten(["The film was very good."], spec) == ["The movie was really good."]
    assert server.models == {None}


def test_mentions_tags_and_emoji_stay_where_they_are(server):
    text = "@kim The film was very good. 🙂"
    assert rewritten([text], server.spec) == ["@kim The movie was really good. 🙂"]
    assert server.asked == ["The film was very good."]


def test_a_stored_run_rebuilds_it_only_without_keys():
    planner = shipped_planner("other")
    assert planner.again("rewrite", AttackSpec(parts=(Part("rewrite"),))).attack.model is None
    elsewhere = Part("rewrite", {"endpoint": "http://127.0.0.1:9/v1"})
    with pytest.raises(UnnamedCode):
        planner.again("rewrite", AttackSpec(parts=(elsewhere,)))


def test_the_shipped_model_declines_other_languages():
    text = "Die Regierung sollte das Problem nicht ignorieren."
    assert rewritten([text], "rewrite") == ["not made for German"]


def test_a_local_model_answers_a_batch_in_order():
    questions = ["In one word, what is the capital city of France?", "The capital of Italy?"]
    chats = [[{"role": "user", "content": question}] for question in questions]
    writer = LocalWriter(find_checkpoint(CHAT_MODEL, None, None), ModelOptions())
    replies = dict(writer.replies(chats))
    assert "Paris" in replies[0]
    assert "Rome" in replies[1]


def test_a_sample_follows_its_own_seed_whatever_ends_beside_it():
    writer = Paraphraser(find_checkpoint(str(PARAPHRASER), None, None), "cpu")
    orders = [Order("Why isn't my refund showing on my statement?", (), draw) for draw in range(8)]
    alone = ask(writer, orders, None)
    assert len(set(alone)) > 2
    assert all("refund" in answer for answer in alone if answer)
    in_company = ask(writer, [Order("Hello.", (), 0), *orders[::-1]], None)[:0:-1]
    # Rounding differs with the batch, and may move a draw that lies on a boundary.
    assert sum(one == other for one, other in zip(alone, in_company, strict=True)) >= 6


def test_the_shipped_model_rewrites_with_no_key_and_is_paid_for_once(monkeypatch):
    texts = [
        "How do I close my account?",
        "i want to buy 4 tickets to leeds",
        "Tolls harm small shops.",
    ]
    data = [{"text": text, "label": "any"} for text in texts]

    def variants(**options):
        run = evaluate(lambda texts: ["any"] * len(texts), data, **options)
        valid = (row for row in run.iter_rows() if row["status"] == "valid")
        return run, list({row["id"]: row["variant"] for row in valid}.values())

    run, (question, request, claim) = variants(attacks=["rewrite"], draws=5)
    assert "account" in question
    assert request.islower()
    assert {"4", "leeds"} <= set(request.split())
    assert "tolls" in claim.lower()

    monkeypatch.delattr(Paraphraser, "answers")
    assert variants(attacks=["rewrite"], draws=5)[1] == [question, request, claim]
    monkeypatch.delattr(Rewrite, "edit_batch")
    assert variants(baseline=run)[1] == [question, request, claim]
