"""A toy intent router behind http://127.0.0.1:8000/route, which counts keywords."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEYWORDS = {
    "account": "account password login log profile username email verification",
    "billing": "charge charged invoice card fee pay payment price receipt bill",
    "delivery": "parcel package delivery delivered shipping shipped courier tracking",
    "refund": "refund return money back reimburse",
}


def route(text):
    words = re.findall(r"\w+", text.lower())
    hits = {
        intent: sum(word in known.split() for word in words) for intent, known in KEYWORDS.items()
    }
    intent = max(hits, key=hits.get)
    return {"intent": intent, "confidence": (hits[intent] + 0.1) / (sum(hits.values()) + 0.4)}


class Router(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "texts" not in request:
            self.send_error(422, "texts is missing")
            return
        reply = {"version": 1, "results": list(map(route, request["texts"]))}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", 8000), Router).serve_forever()
