"""The screen that diagnoses a watched policy and inspects its states."""
