"""What `help()` says of the client."""

import inspect
import re

import pytest

from deepcuts import Client, Credentials

METHODS = [
    method for name, method in inspect.getmembers(Client, inspect.isfunction) if not name.startswith("_")
]


@pytest.mark.parametrize("documented", [Credentials, Client.__init__, *METHODS], ids=lambda one: one.__name__)
def test_help_describes_each_parameter_and_no_other(documented):
    summary, _, arguments = (inspect.getdoc(documented) or "").partition("\nArgs:\n")
    parameters = [name for name in inspect.signature(documented).parameters if name != "self"]
    assert summary
    assert re.findall(r"^    (\w+): \S", arguments, re.MULTILINE) == parameters
