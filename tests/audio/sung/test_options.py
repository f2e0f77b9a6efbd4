"""What `scan --languages` refuses before it needs a model."""

import sys

import pytest

from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_cli.commands.scan import scan


def test_without_the_extra_it_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(FailedPrecondition, match=r"pip install '\.\[sung\]'"):
        scan(tmp_path, tmp_path / "out", languages=True)


def test_a_whisper_model_is_not_passed_over_in_silence(tmp_path):
    with pytest.raises(InvalidArgument, match="--whisper-model needs --languages"):
        scan(tmp_path, tmp_path / "out", whisper_model=tmp_path)
