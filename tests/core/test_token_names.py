"""A platform's name for its session id counts with no further proof, so it must be that name."""

import pytest

from sitecopy.web.tokens import TokenName, kind_of


@pytest.mark.parametrize("name", ["zenid", "osCsid", "PHPSESSID", "ASPSESSIONIDQQGG", "CFTOKEN"])
def test_a_platforms_name(name):
    assert kind_of(name) is TokenName.PLATFORM


@pytest.mark.parametrize("name", ["citizenid", "CitizenID", "dozenid", "pdfcfid"])
def test_a_word_that_only_ends_in_one(name):
    assert kind_of(name) is None
