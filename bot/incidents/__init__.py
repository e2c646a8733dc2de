"""An incident's life: recording it, who has it, and what keeps it quiet."""
