"""A webhook that keeps what is posted to it."""

import json
import threading

from support.program import wait_for
from support.web import WebServer

SECRET_PATH = "/services/T0/B0/s3cretpath"


class Webhook(WebServer):
    """It answers with `status`, and while `answers` is cleared it leaves its callers waiting."""

    def __init__(self, address="127.0.0.1"):
        super().__init__(self._take, address)
        self.url = f"http://{address}:{self.port}{SECRET_PATH}"
        self.status = 200
        self.texts = []
        self.answers = threading.Event()
        self.answers.set()

    def __exit__(self, *error):
        self.answers.set()
        super().__exit__(*error)

    def _take(self, request):
        assert (request.method, request.path) == ("POST", SECRET_PATH)
        assert request.headers["Content-Type"] == "application/json"
        status = self.status
        if status == 200:
            self.texts.append(json.loads(request.body)["text"])
        self.answers.wait()
        return status, "ok"

    def count(self, words):
        return sum(text.count(words) for text in self.texts)

    def wait_for(self, words):
        wait_for(f"'{words}' at the webhook", lambda: self.count(words))
