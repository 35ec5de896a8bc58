"""What a diagnostic accuracy paper needs, from one call."""

from ._report import DiagnosticReport, diagnostic_report

__all__ = ["DiagnosticReport", "diagnostic_report"]
