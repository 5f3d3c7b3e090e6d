"""The `headers:` section."""

from tunesmith.documents import Model
from tunesmith.specs.spec import Identifier


class HeaderSettings(Model):
    namespace: Identifier = "tunesmith"
