"""A visitor with no browser, who sends what the page's script would."""

import html
import re
import time

from sim.web.app import application
from sim.web.site import Site
from tests.examples import SHORT


class Guest:
    def __init__(self, rules=SHORT, bots=(), secret="", app=None):
        self.app = app or application(Site(rules, bots), secret)
        self.client, self.path, self.page = self.app.test_client(), "", ""

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.page)).split())

    @property
    def version(self):
        return re.search(r'name="at" value="(\w+)"', self.page)[1]

    @property
    def scores(self):
        board = re.search(r'<ol class="scores".*?</ol>', self.page, re.S)[0]
        return [int(each.replace(",", "")) for each in re.findall(r"<b>(.*)</b>", board)]

    def links(self, pattern):
        return [html.unescape(link) for link in re.findall(f'href="([^"]*)"{pattern}', self.page)]

    def problem(self, field):
        return html.unescape(re.search(f'id="problem-{field}"[^>]*>(.*)</p>', self.page)[1])

    def get(self, path=None, **fields):
        """Open a page, and wait until the server has nothing more to add to it."""
        self._show(self.client.get(path or self.path, query_string=fields or None))
        while "data-pending" in self.page:
            time.sleep(0.05)  # asking more often would hold the worker up
            self._show(self.client.get(self.path))
        return self

    def post(self, path, **fields):
        return self._show(self.client.post(path, data=fields))

    def begin(self, **fields):
        return self.post("/new", **{"dice": "real", "person0": "Ann", "person1": "Bo"} | fields)

    def tap(self, action, **fields):
        return self.post(self.path.partition("?")[0], **{"at": self.version, "do": action} | fields)

    def enter(self, *results):
        for points in results:
            answer = self.tap("score", points=points) if points else self.tap("farkle")
            assert answer.status_code == 200, answer.text
        return self

    def _show(self, answer):
        if answer.status_code in (302, 303):
            answer = self.client.get(answer.location)
        if answer.status_code == 200:
            self.path, self.page = answer.request.full_path, answer.text
        return answer
