"""What `check` tries, for each kind of part."""
