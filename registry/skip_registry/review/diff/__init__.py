"""`skipper diff`: compares what two registries mean. Reordering, regrouping and rewording show nothing."""
