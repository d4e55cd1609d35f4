"""How well and how fast `skipper triage` finds causes."""
