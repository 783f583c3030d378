import pytest
from s3_mock import MockS3


@pytest.fixture
def s3():
    with MockS3() as server:
        yield server
        server.shutdown()
    assert not server.uploads
