"""E-mails: their headers, then their text and files in order."""

from intake.mail.mime import Enclosure, Part, read_mime
from intake.mail.outlook import read_outlook
from intake.mail.rich_text import rich_text

__all__ = ["Enclosure", "Part", "read_mime", "read_outlook", "rich_text"]
