"""A kind of chip, and whether a name refers to it."""

import re
from dataclasses import dataclass

from cdep.errors import InputError

MOST_CELLS = 16_000_000

# Affymetrix describes these with PGF and CLF files, and supports no CDF for them.
_FAMILIES_WITHOUT_CDF = re.compile(r"gene\d\dst|ex10st|^(hta|mta|rta|hjay|mjay)|clariom|mirna[34]")
NO_CDF_REMEDY = (
    "Supply a custom CDF for the chip (Brainarray publishes them), or use processed values, "
    "such as the GEO series matrix."
)


@dataclass(frozen=True)
class Chip:
    """`name` is empty where the file does not give one."""

    name: str
    columns: int
    rows: int

    def __post_init__(self) -> None:
        if min(self.columns, self.rows) < 1 or self.cells > MOST_CELLS:
            raise InputError(
                f"its header claims {self.columns:,} x {self.rows:,} cells, but a chip has from 1 "
                f"to {MOST_CELLS:,}. The file is damaged; get a fresh copy of it."
            )

    def __str__(self) -> str:
        return f"{self.name or 'an unnamed chip'} ({self.columns} x {self.rows} cells)"

    @property
    def cells(self) -> int:
        return self.columns * self.rows

    @property
    def most_cel_bytes(self) -> int:
        """A text file takes about 25 bytes a cell, and 10 more for each mask or outlier."""
        return 100 * self.cells + 4_000_000

    @property
    def cdf_advice(self) -> str:
        """Which CDF the user should supply."""
        if _FAMILIES_WITHOUT_CDF.search(plain(self.name)):
            return (
                "Affymetrix has no CDF for this chip family, only PGF and CLF files, which cdep "
                f"does not read. {NO_CDF_REMEDY}"
            )
        return (
            f"Supply {self.name + '.CDF' if self.name else 'its CDF'}, from Thermo Fisher's "
            "library files for the chip, or a custom CDF for it, such as Brainarray's."
        )

    def is_named_in(self, label: str) -> bool:
        """As HG-U133A is in `GPL96_HG-U133A.cdf` and `HGU133A_Hs_ENTREZG`."""
        return plain(self.name) in plain(label)

    def has_sibling_in(self, label: str) -> bool:
        """Whether `label` names a chip that is one character away: HG-U133B for HG-U133A."""
        name = plain(self.name)
        variants = (f"{name[:place]}.{name[place + 1 :]}" for place in range(len(name)))
        return len(name) > 4 and any(re.search(variant, plain(label)) for variant in variants)


def plain(name: str) -> str:
    """A name without the case and punctuation in which its spellings differ."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def name_in_scan_header(header: str) -> str:
    """The chip's name in a DatHeader, where it stands as `<name>.1sq` between 0x14 bytes."""
    before, found, _ = header.partition(".1sq")
    return re.split(r"[\x00-\x20]", before[-200:])[-1] if found else ""
