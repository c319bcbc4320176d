"""Users' tables: reading them as they were saved, and writing results that a spreadsheet opens safely."""

from cvicube.files.table import Table, read_table
from cvicube.files.writing import csv_text, write_csv

__all__ = ["Table", "csv_text", "read_table", "write_csv"]
