"""A preview says that nothing changes only for layout, comments or a value that reaches nothing."""

from random import Random

import pytest

from tests.conformance.tokens import EDITS, FILES, commit_files, is_all_clear

EDITS_OF_EACH_FILE = 20


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tokens")
    commit_files(directory)
    return directory


@pytest.mark.parametrize("file", FILES)
def test_edit_of_one_token(top, file):
    edits = [edit for edit in EDITS if edit.file == file]
    wrong = []
    for edit in Random(file).sample(edits, min(len(edits), EDITS_OF_EACH_FILE)):
        is_clear = is_all_clear(top, edit)
        if is_clear != edit.is_in_comment and "unused" not in edit.line:
            wrong.append(str(edit))
    assert wrong == []
