"""A dataset's file as goldens. The importers turn its bytes into rows; this gives each cell its type."""

import ast
import csv
import io
import json
import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evalcore.dataset.golden import ConversationalGolden, Golden
from evalcore.errors import InputError
from evalcore.importers.documents import JsonLines, is_json_lines, parse_json
from evalcore.importers.preview import ImportOptions, Preview
from evalcore.importers.source import Upload, text_of
from evalcore.importers.tables.delimited import read_delimited
from evalcore.importers.tables.texts import as_list, parse_cell
from evalcore.importers.values import is_blank, plain_word, typed_number
from evalcore.wording import shortened

PASSAGES = ("context", "retrieval_context")
TOOLS = ("tools_called", "expected_tools")
OBJECTS = ("turns", "additional_metadata", "custom_column_key_values", "expectations")
NUMBERS = ("token_cost", "input_token_count", "output_token_count")
WITH_SOURCE = re.compile(r"\Adeepeval_source=(.*?),deepeval_context=", re.DOTALL)

Records = dict[str, dict[str, Any]]  # By each row's place in the file, as in "line 3".


class MissingFile(InputError, FileNotFoundError):
    """Scripts that were written for DeepEval catch the second."""


@dataclass(frozen=True)
class DatasetFile:
    path: str | PathLike[str]
    is_table: bool
    headers: Mapping[str, str | None]  # By a golden's field, its column or key. None is not read.
    delimiters: Mapping[str, str] = field(default_factory=dict)  # By field, what parts a list in one text.
    encoding: str = "utf-8"
    required: Collection[str] = ()
    empty_if_absent: Collection[str] = ()  # Lists that a row may leave out, if other rows have them.

    def goldens(self) -> list[Golden | ConversationalGolden]:
        if not Path(self.path).expanduser().exists():
            raise MissingFile(f"{self.path}: there is no such file.")
        # UTF-8 is every loader's default, so it does not tell that the file is in it.
        preview = Preview(
            str(self.path), ImportOptions(encoding=None if self.encoding == "utf-8" else self.encoding)
        )
        try:
            rows = self._rows(preview)
            columns = self._columns(rows, preview)
            goldens = [self._golden(place, row, columns) for place, row in rows.items()]
        except InputError as error:
            advice = "." if self.is_table else ", or pass encoding_type."
            raise InputError(
                f"{self.path}: {str(error).replace(', or name its --encoding.', advice)}"
            ) from None
        doubts = [*preview.warnings, *(f"{asked.problem} It is kept." for asked in preview.questions)]
        if guess := preview.guessed_encoding:
            doubts.append(
                f"It is not Unicode, and was read as {guess}. If letters look wrong, save it as UTF-8."
            )
        for doubt in doubts:
            warnings.warn(f"{self.path}: {doubt}", stacklevel=4)
        return goldens

    def _rows(self, preview: Preview) -> Records:
        data = Upload.of(self.path).data
        text = text_of(data, preview) if data else ""
        if not text.strip():
            raise InputError("it is empty.")
        found: dict[str, Any]
        header = re.split(r"[\r\n]", text, maxsplit=1)[0].strip('"')
        if self.is_table and _plain(header) == _plain(str(self.headers["input"])):
            found = _one_column(text, header)
        elif self.is_table:
            frame = read_delimited(text, preview).frame
            cells = frame.astype(object).where(frame.notna(), None).to_dict("index")
            found = {f"row {number}": row for number, row in cells.items()}
        elif is_json_lines(text):
            found = {f"line {number}": row for number, row in JsonLines(text)}
        else:
            found = {f"item {number}": row for number, row in enumerate(self._items(parse_json(text)), 1)}
        if odd := next((place for place, row in found.items() if not isinstance(row, dict)), None):
            raise InputError(f"{odd} is not an object with a case's fields.")
        if not found:
            raise InputError("it has no cases.")
        return found

    def _items(self, document: Any) -> list[Any]:
        """A list of cases, an object around one such list, or a single case."""
        if not isinstance(document, dict):
            return document if isinstance(document, list) else [document]
        lists = [value for value in document.values() if isinstance(value, list)]
        is_a_case = any(self.headers.get(name) in document for name in ("input", "scenario"))
        return lists[0] if len(lists) == 1 and not is_a_case else [document]

    def _columns(self, rows: Records, preview: Preview) -> dict[str, list[str]]:
        """By field, the ways in which the file spells its header. The exact one comes first."""
        present = list({header: None for row in rows.values() for header in row})
        wanted = {name: header for name, header in self.headers.items() if header is not None}
        others = [header for header in present if header not in wanted.values()]
        columns = {}
        for name, header in ({"expectations": "expectations"} | wanted).items():
            exact = [header] if header in present else []
            if spellings := exact + [other for other in others if _plain(other) == _plain(header)]:
                columns[name] = spellings
            elif name in self.required:
                raise InputError(self._lacks(header, present))
            elif header != name:
                preview.warnings.append(f"It has no {header!r}, so no case has {name}.")
        if not columns.keys() & {"input", "scenario"}:
            raise InputError(self._lacks(str(self.headers["input"]), present))
        return columns

    def _lacks(self, header: str, present: list[str]) -> str:
        kind, suffix = ("column", "col_name") if self.is_table else ("key", "key_name")
        has = shortened(", ".join(map(repr, present)), 300) or "none"
        return (
            f"it has no {kind} {header!r}; it has {has}. Name yours with the arguments that end in _{suffix}."
        )

    def _golden(
        self, place: str, row: dict[str, Any], columns: dict[str, list[str]]
    ) -> Golden | ConversationalGolden:
        fields = {}
        for name, spellings in columns.items():
            cell = next((row[header] for header in spellings if header in row), None)
            try:
                fields[name] = self._value(name, cell)
            except (ValueError, SyntaxError, TypeError, RecursionError):
                kind = "a plain number" if name in NUMBERS else "valid JSON"
                raise InputError(
                    f"{place} has {cell!r:.80} for {spellings[0]}, which is not {kind}."
                ) from None
        if not fields.get("scenario") and fields.get("input") is None:
            raise InputError(
                f"{place} has no {self.headers['input']}. Fill it in, or remove the {place.split()[0]}."
            )
        try:
            return ConversationalGolden(**fields) if fields.get("scenario") else Golden(**fields)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"{place} cannot be read at {problem['loc'][0]}: {problem['msg']}.") from None
        except (TypeError, InputError) as error:
            raise InputError(f"{place} cannot be read. {error}") from None

    def _value(self, name: str, cell: Any) -> Any:
        if cell is None or cell != cell:  # pandas writes NaN for what is missing.
            return [] if name in self.empty_if_absent else None
        if name in PASSAGES:
            if isinstance(cell, str):
                cell = self._split(name, cell) if (items := as_list(cell)) == [cell] else items
            passages = cell if isinstance(cell, list) else [cell]
            return [WITH_SOURCE.sub(r"\1: ", _text(each)) for each in passages if each is not None]
        if name in TOOLS:
            if isinstance(cell, str):
                spelled = cell.lstrip().startswith(("[", "{"))
                cell = _parsed(cell) if spelled else [tool.strip() for tool in self._split(name, cell)]
            calls = cell if isinstance(cell, list) else [cell]
            return [{"name": call} if isinstance(call, str) else call for call in calls if call]
        if name not in (*OBJECTS, *NUMBERS):
            return _text(cell)
        if not isinstance(cell, str):
            return cell
        if is_blank(plain_word(cell)):
            return None
        if name in OBJECTS:
            return _parsed(cell)
        # In a count, a comma or a point may mark thousands, and 1,000 must not become 1.
        number = typed_number(cell.strip())
        if number is None or (name != "token_cost" and re.search(r"[.,]\d{3}", cell)):
            raise ValueError(cell)
        return number

    def _split(self, name: str, text: str) -> list[str]:
        delimiter = self.delimiters.get(name)
        return [] if not text else text.split(delimiter) if delimiter else [text]


def _one_column(text: str, header: str) -> Records:
    """A list of inputs has no separator, and the importers would take the inputs' punctuation for one."""
    lines = csv.reader(io.StringIO(text, newline=""), strict=True)
    try:
        inputs = [",".join(cells) for cells in lines]
    except csv.Error:
        raise InputError(
            f"line {lines.line_num} has a quotation mark that is not closed or doubled."
        ) from None
    return {f"row {number}": {header: cell} for number, cell in enumerate(inputs[1:], 2) if cell.strip()}


def _plain(header: str) -> str:
    return re.sub(r"[\s_-]+", "", header).casefold()


def _text(cell: Any) -> str:
    return cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)


def _parsed(text: str) -> Any:
    """JSON, or a list or dict as Python prints it."""
    value = parse_cell(text)
    return ast.literal_eval(text.strip()) if value is None else value
