"""Take a setting's label apart."""

import re

from coordlab.experiments.storage.schema import StoredSetting

_NEXT_VALUE = re.compile(r", (?=\w+=|(?:point|repeat) \d)")


def label_parts(setting: StoredSetting) -> dict[str, str]:
    """The values that a label spells out, by parameter. The rest of it is the `case`."""
    parts: dict[str, str] = {}
    for part in _NEXT_VALUE.split(setting["label"]):
        name, _, value = part.partition("=")
        if value and name in setting["parameters"]:
            parts[name] = value
        else:
            parts["case"] = f"{parts['case']}, {part}" if "case" in parts else part
    return parts
