"""What needs a person, and what they decide: the one queue behind the desk, the workbook and the commands."""
