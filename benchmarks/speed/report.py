"""The form in which a speed benchmark reports."""

from typing import Any

# One measurement, written as a line of JSON. Every row has a "scenario" and an "engine".
Row = dict[str, Any]
