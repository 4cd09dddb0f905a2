"""What models do: annotate, judge, segment and repair. Each step is a plain function."""
