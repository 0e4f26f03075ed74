"""Sets of characters, each as a function that tells whether a character is in it."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import TypeAlias

from tfoverride.lang.regexp import UnsupportedPattern

CharacterSet: TypeAlias = Callable[[str], bool]

# Each pair of characters is the two ends of a range.
_WORD = "09AZaz__"
PERL_CLASSES = {"d": "09", "s": "\t\n\f\r  ", "w": _WORD}
POSIX_CLASSES = {
    "alnum": "09AZaz",
    "alpha": "AZaz",
    "ascii": "\x00\x7f",
    "blank": "\t\t  ",
    "cntrl": "\x00\x1f\x7f\x7f",
    "digit": "09",
    "graph": "!~",
    "lower": "az",
    "print": " ~",
    "punct": "!/:@[`{~",
    "space": "\t\r  ",
    "upper": "AZ",
    "word": _WORD,
    "xdigit": "09AFaf",
}
# `C` is left out: whether it has the unassigned characters depends on the engine's version.
_CATEGORIES = """
    Cc Cf Co Cs L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps S Sc Sk Sm So
    Z Zl Zp Zs
"""
_SCRIPTS = """
    Adlam Ahom Anatolian_Hieroglyphs Arabic Armenian Avestan Balinese Bamum Bassa_Vah Batak Bengali
    Bhaiksuki Bopomofo Brahmi Braille Buginese Buhid Canadian_Aboriginal Carian Caucasian_Albanian
    Chakma Cham Cherokee Chorasmian Common Coptic Cuneiform Cypriot Cypro_Minoan Cyrillic Deseret
    Devanagari Dives_Akuru Dogra Duployan Egyptian_Hieroglyphs Elbasan Elymaic Ethiopic Georgian
    Glagolitic Gothic Grantha Greek Gujarati Gunjala_Gondi Gurmukhi Han Hangul Hanifi_Rohingya
    Hanunoo Hatran Hebrew Hiragana Imperial_Aramaic Inherited Inscriptional_Pahlavi
    Inscriptional_Parthian Javanese Kaithi Kannada Katakana Kawi Kayah_Li Kharoshthi
    Khitan_Small_Script Khmer Khojki Khudawadi Lao Latin Lepcha Limbu Linear_A Linear_B Lisu Lycian
    Lydian Mahajani Makasar Malayalam Mandaic Manichaean Marchen Masaram_Gondi Medefaidrin
    Meetei_Mayek Mende_Kikakui Meroitic_Cursive Meroitic_Hieroglyphs Miao Modi Mongolian Mro
    Multani Myanmar Nabataean Nag_Mundari Nandinagari New_Tai_Lue Newa Nko Nushu
    Nyiakeng_Puachue_Hmong Ogham Ol_Chiki Old_Hungarian Old_Italic Old_North_Arabian Old_Permic
    Old_Persian Old_Sogdian Old_South_Arabian Old_Turkic Old_Uyghur Oriya Osage Osmanya
    Pahawh_Hmong Palmyrene Pau_Cin_Hau Phags_Pa Phoenician Psalter_Pahlavi Rejang Runic Samaritan
    Saurashtra Sharada Shavian Siddham SignWriting Sinhala Sogdian Sora_Sompeng Soyombo Sundanese
    Syloti_Nagri Syriac Tagalog Tagbanwa Tai_Le Tai_Tham Tai_Viet Takri Tamil Tangsa Tangut Telugu
    Thaana Thai Tibetan Tifinagh Tirhuta Toto Ugaritic Vai Vithkuqi Wancho Warang_Citi Yezidi Yi
    Zanabazar_Square
"""
# The long s and the Kelvin sign are the only other cases of an ASCII letter.
_LONG_S_AND_KELVIN = "\u017f\u212a"
# No character from here on has another case.
_END_OF_CASED = 0x1F000


def anything(character: str) -> bool:
    return True


def in_ranges(ends: str) -> CharacterSet:
    """`ends` has the first and the last character of each range, as in `"azAZ"`."""
    ranges = list(zip(ends[::2], ends[1::2], strict=True))
    return lambda character: any(first <= character <= last for first, last in ranges)


def union(members: Sequence[CharacterSet]) -> CharacterSet:
    return lambda character: any(member(character) for member in members)


def complement(members: CharacterSet) -> CharacterSet:
    return lambda character: not members(character)


def in_any_case(members: CharacterSet) -> CharacterSet:
    def contains(character: str) -> bool:
        cases = _cases(only_ascii=character.isascii()).get(character, [character])
        return any(map(members, cases))

    return contains


def remembered(members: CharacterSet) -> CharacterSet:
    """The same set, quick to ask again about a character."""
    return lru_cache(maxsize=512)(members)


is_word_character = remembered(in_ranges(_WORD))


def unicode_class(name: str) -> CharacterSet:
    """The members of `\\p{name}`."""
    if name == "Any":
        return anything
    if name in _CATEGORIES.split():
        property_name = "General_Category"
    elif name in _SCRIPTS.split():
        property_name = "Script"
    else:
        # Newer engines know more names, and more spellings of them.
        raise UnsupportedPattern("the engines may read this Unicode class differently from RE2")
    # Only this library knows the scripts, and it is slow to import.
    import regex

    compiled = regex.compile(f"\\p{{{property_name}={name}}}")
    return lambda character: compiled.match(character) is not None


@cache
def _cases(only_ascii: bool) -> dict[str, list[str]]:
    """Each character that has other cases, with all of them. The whole table is slow to build."""
    if only_ascii:
        characters = [*map(chr, range(128)), *_LONG_S_AND_KELVIN]
    else:
        characters = list(map(chr, range(_END_OF_CASED)))
    groups: dict[str, list[str]] = {}
    for character in characters:
        groups.setdefault(_folded(character), []).append(character)
    return {member: group for group in groups.values() if len(group) > 1 for member in group}


def _folded(character: str) -> str:
    """Unicode's simple case folding, which never turns one character into two."""
    for candidate in (character.casefold(), character.lower()):
        if len(candidate) == 1:
            return candidate
    return character
