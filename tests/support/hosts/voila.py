"""A notebook served as a Voila dashboard, which runs every cell before the page is ready."""

from playwright.sync_api import expect

from tests.support.lab import Notebook


class Voila(Notebook):
    def __init__(self, page, server, name, route=None):
        super().__init__(page, server, name, "voila/render")

    def wait_until_ready(self):
        expect(self.composer).to_be_visible(timeout=90_000)
