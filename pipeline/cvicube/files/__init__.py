"""Users' tables: reading them as they were saved, and writing results that a spreadsheet opens safely."""

from cvicube.files.reading import read_table
from cvicube.files.table import Table
from cvicube.files.writing import csv_text, write_csv

__all__ = ["Table", "csv_text", "read_table", "write_csv"]
