"""The review desk in the viewer, and the workbook for an expert who works elsewhere."""
