"""`Table`, its readers and writers, headers, layout, cell types, quantities and text normalisation."""
