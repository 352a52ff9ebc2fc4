"""The allocators' settings, which only glibc takes."""

import os
from types import SimpleNamespace

import pytest

from newstide import memory


@pytest.mark.parametrize("platform", ["darwin", "win32", "linux"])
def test_a_system_without_glibc_is_left_alone_and_the_users_setting_stands(platform, monkeypatch):
    musl = SimpleNamespace(CDLL=lambda name: object())
    monkeypatch.setattr(memory, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(memory, "ctypes", musl if platform == "linux" else None)
    monkeypatch.setenv("_RJEM_MALLOC_CONF", "narenas:1")
    memory.keep_freed_memory()
    memory.return_freed_memory()
    assert os.environ["_RJEM_MALLOC_CONF"] == "narenas:1"
