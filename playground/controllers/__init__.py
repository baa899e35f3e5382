"""The state and behaviour of the screens, without Textual."""
