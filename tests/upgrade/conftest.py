import io
import os
import subprocess
import tarfile

import pytest

from tests.support.programs import require
from tests.support.server import ROOT

RELEASE = "b42e494abe451fa85faf20c38140cf81f5eeb8e4"


@pytest.fixture(scope="session")
def release_code(tmp_path_factory):
    """A folder with the first release's code. Without that commit the test is skipped, or in CI fails."""
    archive = subprocess.run([require("git"), "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        advice = (
            f"The release's commit {RELEASE[:7]} cannot be read ({archive.stderr.decode().strip()}): "
            "use a full clone, or run `git fetch --unshallow`"
        )
        (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        files.extractall(folder)
    return folder
