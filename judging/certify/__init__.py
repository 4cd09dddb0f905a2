"""Ranks marks, and bounds the error of a slice of them from random audits. `docs/certificates.md` has the proof."""
