"""Tables, plots and pages that report on the pipeline's artifacts."""
