"""Stopping the store's code as a kill would: from one write on, nothing more reaches the store."""

import itertools
from contextlib import contextmanager
from unittest import mock

from steamrec_dagster.store import files


class Killed(BaseException):
    pass


@contextmanager
def killed_at_write(number):
    """Writes and removals are counted from 0."""
    count = itertools.count()

    def mortal(change):
        def guarded(*arguments):
            if next(count) >= number:
                raise Killed
            return change(*arguments)

        return guarded

    with mock.patch.multiple(files, write=mortal(files.write), remove=mortal(files.remove)):
        yield
