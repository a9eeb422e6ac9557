import io
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dragoman.database.exceptions import NotFoundError
from dragoman.database.records import DocumentRecord, month_of

LATER = time.time() + 10**6


def add(database, id, owner="a"):
    job = DocumentRecord(
        id=id,
        owner=owner,
        secret=b"",
        request={},
        characters=5,
        size=6,
        created=time.time(),
        expires=LATER,
    )
    database.documents.add(job, io.BytesIO(b"upload"), room=10**9)


def used(database):
    return database.usage.of_month(month_of(time.time()))


def test_each_job_goes_to_one_replica(database):
    for number in range(12):
        add(database, str(number))
    with ThreadPoolExecutor(4) as threads:
        leased = list(threads.map(database.documents.lease_next, [600] * 16))
    assert sorted(int(job.id) for job in leased if job) == list(range(12))


def test_one_owners_files_do_not_keep_anothers_waiting(database):
    for id in ("a1", "a2", "a3", "b1"):
        add(database, id, owner=id[0])
    assert [database.documents.lease_next(600).id for _ in range(4)] == ["a1", "b1", "a2", "a3"]


def test_a_job_is_taken_over_and_its_first_replica_can_no_longer_write(database):
    add(database, "x")
    first = database.documents.lease_next(-1)
    second = database.documents.lease_next(600)
    assert not database.documents.renew_lease(first, 600, 0.5)
    database.documents.finish(second, io.BytesIO(b"second"), [], LATER)
    database.documents.finish(first, io.BytesIO(b"first"), [], LATER)
    database.documents.fail(first, "too late", "internal_error", LATER)
    assert database.documents.chunk("x", 0) == b"second"
    assert used(database) == {"a": 5}


def test_only_a_job_with_a_result_is_charged(database):
    for id in ("done", "failed", "cancelled"):
        add(database, id, owner=id)
    database.documents.finish(database.documents.lease_next(600), io.BytesIO(b"!"), [], 0)
    database.documents.fail(database.documents.lease_next(600), "no", "internal_error", 0)
    database.documents.delete("cancelled")
    database.documents.delete_expired()
    assert used(database) == {"done": 5, "failed": 0, "cancelled": 0}
    with pytest.raises(NotFoundError):
        database.documents.chunk("done", 0)
