"""A limit on file size makes real writes fail halfway, as on a full disk, and needs no privileges."""

import hashlib
import os
import resource
from contextlib import contextmanager

import pytest
from write.staging import names_in, table, write

from rowmill.errors import RowmillError

NOISE = table({"a": [hashlib.sha256(b"%d" % number).hexdigest() for number in range(80_000)], "b": ["x"] * 80_000})


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("out.csv", {}),
        ("out.csv", {"encoding": "utf-16"}),
        ("out.csv", {"split_by": "b"}),
        ("out.jsonl", {}),
        ("out.parquet", {}),
        ("out.xlsx", {}),
    ],
)
def test_running_out_of_room_is_a_message_and_loses_nothing(tmp_path, name, settings):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(RowmillError, match=r"Cannot write .*: file too large"), room_for(1 << 20):
        write(tmp_path / name, NOISE, **settings)
    assert names_in(tmp_path) == [name]
    assert (tmp_path / name).read_text() == "earlier"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="only Linux has /dev/full")
def test_a_full_device():
    with pytest.raises(RowmillError, match="The disk is full"):
        write("/dev/full", {"a": ["1"]})
