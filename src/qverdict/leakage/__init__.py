"""The ways in which a row could help to predict itself, found before any split is made."""
