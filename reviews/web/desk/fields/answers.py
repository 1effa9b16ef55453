"""The form of a question that came with a schema."""

from typing import Any

from django.http import QueryDict

from reviews.text.changes import ABSENT
from reviews.text.masking import Masker
from reviews.web.desk.fields import spelling
from reviews.web.desk.fields.form import TypedFields


class AnswerFields(TypedFields):
    """Fields, or one box of JSON. The page carries the draft from which either was made."""

    def __init__(self, schema: dict[str, Any], masker: Masker, typed: QueryDict | None) -> None:
        sent = typed or QueryDict()
        self.draft, self.is_json = sent.get("answer-draft", ""), sent.get("answer-as") == "json"
        try:
            value = spelling.from_source(self.draft)
        except spelling.Mistyped:  # there is none yet
            value = ABSENT
        super().__init__(value, schema, masker, typed, is_answer=True, as_json=self.is_json)
        self.schema_source = masker.text(spelling.as_source(schema)) if self.is_json else ""
