import json
from dataclasses import dataclass

from gaussym.errors import TooLargeError
from gaussym.printing.display import Displayed
from gaussym.printing.notebook import MAX_CHARACTERS


@dataclass(frozen=True, slots=True, repr=False)
class Word(Displayed):
    letters: str | None

    def _text(self, full):
        return self.letters if full else self.letters[:2]

    def _typeset(self):
        if self.letters is None:
            raise TooLargeError("no room")
        return self.letters

    def to_dict(self):
        return {"letters": self.letters}


def test_a_frozen_dataclass_with_slots_gets_every_form():
    word = Word("abc")
    assert repr(word) == str(word) == "ab"
    assert json.loads(word.to_json()) == {"letters": "abc"}
    assert word._repr_latex_() == r"$\displaystyle abc$"
    assert not hasattr(word, "__dict__")


def test_a_notebook_shows_a_long_result_as_text():
    assert Word("x" * (MAX_CHARACTERS + 1))._repr_latex_() is None
    assert Word(None)._repr_latex_() is None
