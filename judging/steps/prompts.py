"""Variables in prompts, written as fx writes them: `${{ name }}`."""

import re
from collections.abc import Mapping

from judging.errors import Refused

VARIABLE = re.compile(r"\$\{\{\s*(?:vars\.)?([\w.-]+)\s*\}\}")


def fill_in(template: str, variables: Mapping[str, str]) -> str:
    if unknown := set(VARIABLE.findall(template)) - variables.keys():
        raise Refused(f"The variable “{min(unknown)}” has no value. These have: {', '.join(variables) or 'none'}.")
    return VARIABLE.sub(lambda match: variables[match[1]], template)
