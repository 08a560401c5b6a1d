"""Reading people's files into cases."""

from intake.options import ReadOptions
from intake.reading import Reading, name_places, read_cases, refuse
from intake.records import as_record
from intake.tables import Row, Table, read_table

__all__ = ["ReadOptions", "Reading", "Row", "Table", "as_record", "name_places", "read_cases", "read_table", "refuse"]
