import pytest

import twinsift
from tests.support.labelled import labelled


@pytest.fixture(scope="session")
def model():
    return twinsift.Classifier.train(labelled(150))
