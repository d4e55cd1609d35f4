"""All that Skipper knows about the private workings of torch and Hypothesis."""
