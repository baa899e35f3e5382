"""Why a policy fails: its exact analysis, overlays, breakpoints and a diagnosis."""
