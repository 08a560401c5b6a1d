"""Reading people's files into cases."""

from intake.options import ReadOptions
from intake.places import name_places, refuse
from intake.reading import Reading, read_cases
from intake.records import as_record
from intake.tables import Row, Table, read_table

__all__ = ["ReadOptions", "Reading", "Row", "Table", "as_record", "name_places", "read_cases", "read_table", "refuse"]
