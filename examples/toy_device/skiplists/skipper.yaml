# The registry of the toy device. It starts empty, and `skipper update --add` fills it from a run.
version: 1
axes:
  device: {values: [toy]}
policy: {fallback: fail}
