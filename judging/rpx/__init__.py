"""RPX: a catalogue of objects, their text prompts, and clips whose masks are indexed by object."""
