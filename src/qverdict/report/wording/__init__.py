"""Turn typed findings into the sentences that a summary stores. No code reads a sentence back."""
