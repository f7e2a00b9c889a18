"""Reading a page without a browser."""

from html.parser import HTMLParser

MARKUP = '"><script>alert(1)</script> {{ 1 + 1 }} &amp;'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append({"tag": tag} | dict(attributes))

    def handle_data(self, data):
        if not self.tags or self.tags[-1]["tag"] not in ("style", "script"):
            self.texts.append(data)

    @property
    def text(self):
        return " ".join(" ".join(self.texts).split())

    def styles(self, class_name):
        return [tag["style"] for tag in self.tags if class_name in tag.get("class", "").split()]
