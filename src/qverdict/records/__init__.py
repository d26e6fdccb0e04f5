"""What runs store, as typed records. Their fields are those of the JSON files."""
