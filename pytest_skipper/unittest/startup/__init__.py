"""`skipper exec` puts this folder on PYTHONPATH. It must hold nothing else that a program could import by mistake."""
