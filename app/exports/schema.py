"""The report as JSON, and its schema."""

from typing import Any

from app.exports.formats import Pictures
from domain.report import Report


def document(report: Report, pictures: Pictures) -> str:
    return report.model_dump_json()


def report_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Report.model_json_schema(mode="serialization")
