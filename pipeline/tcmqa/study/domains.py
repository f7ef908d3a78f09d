"""The ten domains that practitioners sort items into."""

from tcmqa.core.text.normal_forms import name_key

# The stored name, and its English.
DOMAINS = {
    "中醫基礎理論": "Foundational Theory",
    "中醫經典文獻": "Classical Texts",
    "診斷與辨證學": "Diagnosis & Patterns",
    "經絡與針灸學": "Meridians & Acupuncture",
    "中藥本草學": "Materia Medica",
    "中醫內科學": "Internal Medicine",
    "中醫外科學": "External Medicine",
    "中醫五官科學": "ENT & Ophthalmology",
    "中醫法規": "Regulation",
    "其他": "Other",
}
MOST_DOMAINS = 3
RATINGS = range(1, 6)

_BY_NAME = {
    name_key(name): domain
    for domain, english in DOMAINS.items()
    for name in (domain, english, english.replace("&", "and"), f"{domain} {english}")
}


def domain_named(name: str) -> str | None:
    """In either script or in English."""
    return _BY_NAME.get(name_key(name))
