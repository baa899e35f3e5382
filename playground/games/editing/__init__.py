"""Editing a level: drafts with undo, the interface of editable maps, and the drawing tools."""
