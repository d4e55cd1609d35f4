"""Skipper's library. Data flows one way: files, models, index, decision, verdict, results, findings, edits."""
