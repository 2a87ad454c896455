import pytest

from docs.generate import GENERATORS, REFERENCE, render_page


@pytest.mark.parametrize("name", GENERATORS)
def test_a_generated_page_is_current(name):
    assert (REFERENCE / name).read_text(encoding="utf-8") == render_page(name), "Run `make docs`."
