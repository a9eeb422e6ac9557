import pytest

from tests.support.bert import bert_checkpoint


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    return bert_checkpoint(tmp_path_factory.mktemp("bert"))
