import pytest
from review_helpers import copy_batch


@pytest.fixture
def field(tmp_path_factory):
    return copy_batch(tmp_path_factory)
