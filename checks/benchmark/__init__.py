"""Times Attaché beside its peers, and writes the tables of docs/performance.md."""
