import tomllib

import pytest

from tests.support.server import ROOT


@pytest.mark.parametrize("file", ["pyproject.toml", "client/pyproject.toml"])
def test_the_version_is_past_the_releases_or_pip_would_leave_that_installed(release_code, file):
    def version(folder):
        return [*map(int, tomllib.loads((folder / file).read_text())["project"]["version"].split("."))]

    assert version(ROOT) > version(release_code)
